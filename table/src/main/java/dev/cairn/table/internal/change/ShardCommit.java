package dev.cairn.table.internal.change;

import dev.cairn.codec.internal.Trailer;
import dev.cairn.errors.ConflictException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.snapshot.internal.Commit;
import dev.cairn.snapshot.internal.Epochs;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.Epoch;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.StampMaps;
import dev.cairn.table.internal.read.StoreContext;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Commits writers' snapshots. A shard changes only through its claim, or by fencing that claim, so a claim that still stands
 * proves that the snapshot being replaced is the one that the writer built on.
 */
public final class ShardCommit {
    private ShardCommit() {}

    public static Commit.Outcome run(StoreContext context, Commit commit, List<FileRef> files) {
        Repository repository = context.repository();
        return commit.run(repository, (root, head) -> {
            NextVersion next = new NextVersion(context, root, head);
            Set<Integer> taken = new HashSet<>();
            boolean changed = false;
            for (FileRef file : files) {
                Snapshot snapshot = repository.snapshot(file);
                if (!taken.add(snapshot.getFirstBucket())) {
                    throw new InvalidInputException(
                            "two snapshots of one commit cover bucket " + snapshot.getFirstBucket());
                }
                changed |= add(context, root, next, commit.branchId(), file, snapshot);
            }
            return changed ? next.build("publish") : null;
        });
    }

    /** Returns false if the snapshot is committed already. */
    private static boolean add(
            StoreContext context,
            Root.Builder root,
            NextVersion next,
            String branchId,
            FileRef file,
            Snapshot snapshot) {
        if (next.shards().stream().anyMatch(shard -> shard.getSnapshot().equals(file))) {
            return false;
        }
        Epoch claim = Epochs.standing(root, snapshot.getEpoch());
        int index = next.shards().stream().map(StoredVersion::range).toList().indexOf(StoredVersion.range(snapshot));
        if (!snapshot.getStoreId().equals(root.getStoreId())
                || !claim.getBranchId().equals(branchId)
                || index < 0) {
            throw new InvalidInputException("snapshot " + file.getName() + ", of " + StoredVersion.range(snapshot)
                    + ", is not that of a shard of branch '"
                    + Roots.branch(root, branchId).getName() + "'");
        }
        if (snapshot.getPublish() <= claim.getCommitted()) {
            throw new ConflictException("snapshot " + file.getName() + " is older than the one committed for "
                    + StoredVersion.range(snapshot));
        }
        Snapshot replaced = context.repository().snapshot(next.shards().get(index));
        for (TableDef written : context.catalog(snapshot.getTablesList()).tables()) {
            TableDef table = next.catalog().find(written.id());
            if (table != null
                    && !table.formats().keySet().containsAll(written.formats().keySet())) {
                throw new ConflictException(
                        "snapshot " + file.getName() + " has a schema of " + table + " that the branch does not have");
            }
        }
        for (TableDef table : next.catalog().tables()) {
            if (Snapshots.part(snapshot, table.id()).getRevision()
                    != Snapshots.part(replaced, table.id()).getRevision()) {
                next.rowsChanged(table.id(), null);
            }
        }
        if (next.hasLineage()) {
            mapStamps(next, snapshot, claim.getCommitted());
        }
        next.shards().set(index, Snapshots.entry(file, snapshot).build());
        Epochs.replace(
                root,
                claim.toBuilder()
                        .setCommitted(snapshot.getPublish())
                        .clearBases()
                        .addBases(next.number())
                        .build());
        return true;
    }

    /** Maps every stamp in a snapshot that no version maps yet, given its epoch's last committed publish. */
    public static void mapStamps(NextVersion next, Snapshot snapshot, long committed) {
        if (committed == 0) {
            snapshot.getRecoveredStampsList()
                    .forEach(first -> StampMaps.addRestOfEpoch(next.stamps(), first, next.number()));
        }
        StampMaps.add(
                next.stamps(),
                Trailer.stamp(snapshot.getEpoch(), committed + 1),
                snapshot.getPublish() - committed,
                next.number());
    }
}
