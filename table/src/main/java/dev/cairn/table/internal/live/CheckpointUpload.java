package dev.cairn.table.internal.live;

import com.google.protobuf.ByteString;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.kv.internal.Scratch;
import dev.cairn.kv.internal.rocks.Mutation;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.CheckpointFile;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SstEntry;
import dev.cairn.snapshot.internal.format.TableEntry;
import dev.cairn.snapshot.internal.format.TableRuns;
import dev.cairn.snapshot.internal.objects.ObjectName;
import dev.cairn.table.internal.read.StoreContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns a checkpoint into a shard snapshot, uploading only the files that the shard's latest snapshot lacks. */
final class CheckpointUpload {
    /** The MANIFEST and the files of the shard's notes are this small, and go inside the snapshot's own manifest. */
    private static final int INLINE_BYTES = 64 << 10;

    private final StoreContext context;
    private final Scratch scratch;
    private long bytes;

    CheckpointUpload(StoreContext context, Scratch scratch) {
        this.context = context;
        this.scratch = scratch;
    }

    long uploadedBytes() {
        return bytes;
    }

    Snapshot upload(LocalShard.Cut cut, Map<String, SstEntry> uploaded, List<TableEntry> tables) {
        Repository repository = context.repository();
        Snapshot.Builder snapshot = cut.snapshot()
                .setStoreId(repository.id())
                .setBuckets(repository.buckets())
                .setTime(repository.now())
                .addAllTables(tables)
                .setFeatures(context.catalog(tables).features());
        ObjectName name = new ObjectName(ObjectName.DATA, snapshot.getEpoch(), snapshot.getPublish());
        cut.runs().forEach((table, runs) -> {
            if (table != Mutation.NOTES) {
                TableRuns.Builder part = snapshot.addPartsBuilder()
                        .setTable(table)
                        .setRevision(cut.revisions().getOrDefault(table, 0L));
                for (List<String> run : runs) {
                    part.addRunsBuilder()
                            .addAllFiles(run.stream()
                                    .map(local -> sst(name, cut.directory().resolve(local), uploaded.get(local))
                                            .setLocalName(local)
                                            .build())
                                    .toList());
                }
            }
        });
        Set<String> inParts =
                Snapshots.ssts(snapshot).map(SstEntry::getLocalName).collect(Collectors.toSet());
        for (Path file : LocalFiles.list(cut.directory())) {
            String local = file.getFileName().toString();
            if (local.equals("CURRENT")
                    || local.startsWith("MANIFEST-")
                    || (local.endsWith(".sst") && !inParts.contains(local))) {
                CheckpointFile.Builder other = snapshot.addCheckpointBuilder().setLocalName(local);
                if (file.toFile().length() <= INLINE_BYTES) {
                    other.setInline(ByteString.copyFrom(LocalFiles.io("read " + file, () -> Files.readAllBytes(file))));
                } else {
                    other.setFile(repository.objects().upload(name.fresh(".rocksdb"), file));
                    bytes += other.getFile().getLength();
                }
            }
        }
        return snapshot.build();
    }

    private SstEntry.Builder sst(ObjectName name, Path file, @Nullable SstEntry known) {
        if (known != null && known.getSst().getLength() == file.toFile().length()) {
            return known.toBuilder();
        }
        SstEntry entry = Snapshots.upload(context.repository(), name, file, scratch);
        bytes += entry.getSst().getLength() + entry.getIndex().getLength();
        return entry.toBuilder();
    }
}
