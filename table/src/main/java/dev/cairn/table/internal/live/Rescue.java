package dev.cairn.table.internal.live;

import dev.cairn.kv.internal.Scratch;
import dev.cairn.snapshot.internal.Commit;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.objects.ObjectName;
import dev.cairn.table.Ref;
import dev.cairn.table.internal.change.NextVersion;
import dev.cairn.table.internal.change.RefEdits;
import dev.cairn.table.internal.change.Upload;
import dev.cairn.table.internal.lineage.StampMaps;
import dev.cairn.table.internal.read.StoreContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Publishes the writes of shards that were replaced under their writer to a new branch. */
final class Rescue {
    private Rescue() {}

    /**
     * The branch starts from the last version that the writer saw, so that merging it brings in just these writes. If that
     * version has expired, the branch holds these shards and no others.
     */
    static void toBranch(StoreContext context, WriterDirectory directory, List<LocalShard> shards, String name) {
        Repository repository = context.repository();
        long seen = directory.state().getVersion();
        try (Upload upload = new Upload(
                        context,
                        root -> List.of(
                                Roots.isRetained(root, seen) ? seen : 0,
                                Roots.branch(root, directory.state().getBranchId())
                                        .getHead()));
                Scratch scratch = Scratch.in(directory.path)) {
            String id = ObjectName.randomId();
            RefEdits.run(
                    repository,
                    null,
                    refs -> refs.createBranch(
                            id, name, Ref.version(upload.ticket().bases().get(0))));
            Map<FileRef, Snapshot> snapshots = new LinkedHashMap<>();
            for (LocalShard shard : shards) {
                LocalShard.Cut cut = shard.cut(scratch.newPath(""));
                cut.snapshot().setEpoch(upload.ticket().number()).setPublish(1);
                Snapshot snapshot = new CheckpointUpload(context, scratch).upload(cut, Map.of(), directory.tables());
                snapshots.put(repository.write(snapshot), snapshot);
            }
            Commit.on(id).run(repository, (root, head) -> {
                upload.ticket().redeem(root);
                NextVersion next = new NextVersion(context, root, head);
                next.catalog(context.catalog(directory.tables()));
                next.catalog().tables().forEach(table -> next.rowsChanged(table.id(), null));
                if (head == 0) {
                    StampMaps.join(
                            next.stamps(),
                            repository
                                    .version(root, upload.ticket().bases().get(1))
                                    .getStamps());
                }
                snapshots.forEach((file, snapshot) -> {
                    snapshot.getRecoveredStampsList()
                            .forEach(first -> StampMaps.addRestOfEpoch(next.stamps(), first, next.number()));
                    place(
                            next.shards(),
                            Snapshots.entry(file, snapshot)
                                    .setReplaced(next.number())
                                    .build());
                });
                return next.build("publish");
            });
        }
    }

    /** Puts a shard in the place of those that it overlaps. Only empty ones can overlap it in part, and they are cut. */
    private static void place(List<ShardEntry> shards, ShardEntry placed) {
        List<ShardEntry> result = new ArrayList<>(List.of(placed));
        for (ShardEntry shard : shards) {
            if (shard.getFirstBucket() < placed.getFirstBucket()) {
                result.add(shard.toBuilder()
                        .setEndBucket(Math.min(shard.getEndBucket(), placed.getFirstBucket()))
                        .build());
            }
            if (shard.getEndBucket() > placed.getEndBucket()) {
                result.add(shard.toBuilder()
                        .setFirstBucket(Math.max(shard.getFirstBucket(), placed.getEndBucket()))
                        .build());
            }
        }
        shards.clear();
        result.stream()
                .sorted(Comparator.comparingInt(ShardEntry::getFirstBucket))
                .forEach(shards::add);
    }
}
