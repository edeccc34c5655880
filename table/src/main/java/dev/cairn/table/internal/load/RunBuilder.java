package dev.cairn.table.internal.load;

import dev.cairn.codec.internal.KeyCodec;
import dev.cairn.kv.internal.KvCursor;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.kv.internal.Scratch;
import dev.cairn.kv.internal.rocks.SstWriter;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.snapshot.internal.format.SstEntry;
import dev.cairn.snapshot.internal.objects.ObjectName;
import dev.cairn.table.BucketRange;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.read.SharedFiles;
import dev.cairn.table.internal.read.StoreContext;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds sorted runs under an epoch: each file is written, indexed, uploaded and then deleted here. For one thread. */
public final class RunBuilder {
    /** Built runs of one table and shard are merged once there are more than this. */
    private static final int MOST_BUILT_RUNS = 6;

    private final StoreContext context;
    private final ObjectName name;
    private final Scratch scratch;

    public RunBuilder(StoreContext context, ObjectName name, Scratch scratch) {
        this.context = context;
        this.name = name;
        this.scratch = scratch;
    }

    /** Takes a run's entries in key order. A null value is a tombstone. */
    public interface Output {
        void add(byte[] key, byte @Nullable [] value);
    }

    /** The run of all that {@code fill} adds, or none if it adds nothing. */
    public List<SortedRun> build(TableDef table, Consumer<Output> fill) {
        try (Uploads uploads = new Uploads();
                SstWriter writer = new SstWriter(table.compressed(), scratch, uploads::start)) {
            fill.accept(writer::add);
            writer.finish();
            List<SstEntry> files =
                    uploads.started.stream().map(Background::join).toList();
            return files.isEmpty()
                    ? List.of()
                    : List.of(SortedRun.newBuilder().addAllFiles(files).build());
        }
    }

    /** Indexes and uploads a run's files while the next is written. */
    private final class Uploads implements AutoCloseable {
        private static final int AT_ONCE = 2;

        final List<Background<SstEntry>> started = new ArrayList<>();

        void start(Path file) {
            if (started.size() >= AT_ONCE) {
                started.get(started.size() - AT_ONCE).join();
            }
            started.add(new Background<>(() -> {
                SstEntry entry = Snapshots.upload(context.repository(), name, file, scratch);
                LocalFiles.delete(file);
                return entry;
            }));
        }

        @Override
        public void close() {
            started.forEach(Background::abandon);
        }
    }

    /**
     * Merges some buckets of runs into one run.
     *
     * @param bottom whether nothing lies under these runs, so that tombstones and expired rows can go
     */
    public List<SortedRun> merge(TableDef table, List<SortedRun> runs, BucketRange buckets, boolean bottom) {
        long now = context.epochSecond();
        try (SharedFiles.Use files = context.files().use(Supplier::get);
                KvCursor entries = files.read(runs)
                        .entries(KeyCodec.bucketStart(buckets.first()), KeyCodec.bucketStart(buckets.end()))) {
            return build(table, out -> {
                while (entries.next()) {
                    if (!bottom || (!entries.isTombstone() && table.isLive(entries.value(), now))) {
                        out.add(
                                entries.key().toArray(),
                                entries.isTombstone() ? null : entries.value().toArray());
                    }
                }
            });
        }
    }

    /** The same rows, with the newest built runs merged if they have piled up. A run joins while it is not much larger. */
    public List<SortedRun> tidy(TableDef table, List<SortedRun> runs, BucketRange buckets) {
        int built = (int) runs.stream().filter(Snapshots::isBuilt).count();
        if (built <= MOST_BUILT_RUNS) {
            return runs;
        }
        int taken = 2;
        while (taken < built
                && Snapshots.keys(runs.subList(taken, taken + 1)) <= 2 * Snapshots.keys(runs.subList(0, taken))) {
            taken++;
        }
        return Stream.concat(
                        merge(table, runs.subList(0, taken), buckets, taken == runs.size()).stream(),
                        runs.stream().skip(taken))
                .toList();
    }
}
