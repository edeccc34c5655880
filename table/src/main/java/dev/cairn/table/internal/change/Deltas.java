package dev.cairn.table.internal.change;

import dev.cairn.errors.ConflictException;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.table.BucketRange;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.StampMaps;
import dev.cairn.table.internal.load.Delta;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a change set or merge built, by shard and table, and its way onto a head that may have moved since. */
public final class Deltas {
    private final Map<BucketRange, Map<Integer, Delta>> byShard = new HashMap<>();
    private final Map<Integer, ChangeCounts> byTable = new HashMap<>();

    public void add(BucketRange shard, TableDef table, Delta delta) {
        if (!delta.isEmpty()) {
            byShard.computeIfAbsent(shard, unused -> new HashMap<>()).put(table.id(), delta);
            byTable.merge(table.id(), delta.counts(), ChangeCounts::plus);
        }
    }

    public boolean isEmpty() {
        return byShard.isEmpty();
    }

    public ChangeCounts counts() {
        return byTable.values().stream().reduce(ChangeCounts.NONE, ChangeCounts::plus);
    }

    /** Puts the counts and stamps in {@code next}, and gives each shard's snapshot afterwards, none of them stored yet. */
    List<Snapshot> apply(NextVersion next, Upload upload, Repository repository) {
        if (!next.shards().stream().map(StoredVersion::range).toList().containsAll(byShard.keySet())) {
            throw new ConflictException("the branch was rescaled, in or before version "
                    + next.head().getEntry().getNumber());
        }
        byTable.forEach(next::rowsChanged);
        next.counts(counts());
        if (next.catalog().tables().stream().anyMatch(table -> table.lineage() && byTable.containsKey(table.id()))) {
            StampMaps.add(next.stamps(), upload.stamper().stamp(), 1, next.number());
        }
        return next.shards().stream()
                .map(shard -> {
                    Map<Integer, Delta> deltas = byShard.get(StoredVersion.range(shard));
                    return deltas == null
                            ? repository.snapshot(shard)
                            : upload.apply(next, repository.snapshot(shard), deltas);
                })
                .toList();
    }

    /** Applies everything within the swap that commits it, which also ends the upload's ticket. */
    void commit(NextVersion next, Upload upload, Target target, Root.Builder root, Set<Long> own) {
        upload.ticket().redeem(root);
        byShard.keySet().forEach(shard -> target.clear(root, shard, own));
        List<Snapshot> snapshots = apply(next, upload, target.repository());
        for (int i = 0; i < snapshots.size(); i++) {
            if (byShard.containsKey(StoredVersion.range(snapshots.get(i)))) {
                next.shards().set(i, upload.store(next, snapshots.get(i)));
            }
        }
    }
}
