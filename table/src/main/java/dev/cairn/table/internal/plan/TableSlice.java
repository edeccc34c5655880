package dev.cairn.table.internal.plan;

import dev.cairn.codec.internal.KeyCodec;
import dev.cairn.snapshot.internal.Micros;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.snapshot.internal.format.SstEntry;
import dev.cairn.snapshot.internal.format.TableRuns;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.BucketRange;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.StoreContext;
import dev.cairn.table.internal.read.TableState;
import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A version's manifests, cut down to one table and some buckets. It opens without the log, which would refuse a version that
 * cleanup has retired but keeps for a lease.
 */
record TableSlice(Version version, List<Snapshot> snapshots) implements Serializable {
    /** The version may lack the table. */
    static TableSlice of(OpenVersion source, TableDef table) {
        Version.Builder version =
                Version.newBuilder().setEntry(source.manifest().getEntry());
        StoredVersion.table(source.manifest(), table.id()).ifPresent(version::addTables);
        if (table.lineage()) {
            version.setStamps(source.manifest().getStamps());
        }
        TableState state = source.find(table);
        if (state != null) {
            // A following reader judges expiry by the clock, and every split must judge it alike.
            version.getEntryBuilder().setTime(Micros.of(Instant.ofEpochSecond(state.time())));
        }
        return new TableSlice(
                version.build(),
                source.snapshots().stream()
                        .map(shard -> Snapshot.newBuilder()
                                .setFirstBucket(shard.getFirstBucket())
                                .setEndBucket(shard.getEndBucket())
                                .addParts(Snapshots.part(shard, table.id()))
                                .build())
                        .toList());
    }

    /** The buckets from that of a file's first key to that of its last. */
    static BucketRange span(SstEntry file) {
        return new BucketRange(
                KeyCodec.bucket(file.getSmallest().toByteArray(), 0),
                KeyCodec.bucket(file.getLargest().toByteArray(), 0) + 1);
    }

    Stream<SstEntry> files() {
        return snapshots.stream().flatMap(Snapshots::ssts);
    }

    TableSlice within(BucketRange buckets) {
        return new TableSlice(
                version,
                snapshots.stream()
                        .filter(shard -> overlap(StoredVersion.range(shard), buckets))
                        .map(shard -> shard.toBuilder()
                                .setParts(0, within(shard.getParts(0), buckets))
                                .build())
                        .toList());
    }

    private static TableRuns within(TableRuns part, BucketRange buckets) {
        TableRuns.Builder kept = part.toBuilder().clearRuns();
        for (SortedRun run : part.getRunsList()) {
            List<SstEntry> files = run.getFilesList().stream()
                    .filter(file -> overlap(span(file), buckets))
                    .toList();
            if (!files.isEmpty()) {
                kept.addRuns(SortedRun.newBuilder().addAllFiles(files));
            }
        }
        return kept.build();
    }

    private static boolean overlap(BucketRange a, BucketRange b) {
        return a.first() < b.end() && b.first() < a.end();
    }

    /** The result closes with the context. */
    OpenVersion open(StoreContext context, BucketRange buckets) {
        return context.open(version, snapshots, new OpenVersion.Mode(false, Set.of(), buckets, Runnable::run));
    }
}
