package dev.cairn.table.internal.diff;

import dev.cairn.codec.internal.KeyCodec;
import dev.cairn.kv.internal.KvCursor;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.snapshot.internal.format.SstEntry;
import dev.cairn.table.BucketRange;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.SharedFiles;
import dev.cairn.table.internal.read.SortedLookup;
import dev.cairn.table.internal.read.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The keys whose rows may differ among some versions of a table, in rising order, with each version's row. A key that is in
 * no file outside those that all the versions share is the same in all, so only the other files are merged.
 */
public final class Candidates implements AutoCloseable {
    private final TableDef table;
    private final List<OpenVersion> versions;
    private final boolean everyKey;
    private final long now;
    private final int end;
    private final SharedFiles.Use files;
    private final List<@Nullable SortedLookup> lookups = new ArrayList<>();
    private @Nullable KvCursor keys;
    private int nextBucket;
    private byte[] key = {};

    /**
     * @param everyKey whether to distrust shared files too
     * @param now the one time at which expiry is judged for all the versions
     */
    public Candidates(TableDef table, List<OpenVersion> versions, BucketRange buckets, boolean everyKey, long now) {
        this.table = table;
        this.versions = versions;
        this.everyKey = everyKey;
        this.now = now;
        this.nextBucket = buckets.first();
        this.end = buckets.end();
        this.files = versions.get(0).context().files().use(Supplier::get);
    }

    public boolean next() {
        while (keys == null || !keys.next()) {
            if (nextBucket == end) {
                return false;
            }
            openSegment();
        }
        key = keys.key().toArray();
        return true;
    }

    /** Starts on the next range of buckets that lies within one shard of every version. */
    private void openSegment() {
        int segmentEnd = end;
        List<List<SortedRun>> sides = new ArrayList<>();
        for (OpenVersion version : versions) {
            TableState state = version.find(table);
            Snapshot snapshot = state == null ? null : version.snapshots().get(state.indexOf(nextBucket));
            segmentEnd = state == null
                    ? segmentEnd
                    : Math.min(
                            segmentEnd,
                            state.shards()
                                    .get(state.indexOf(nextBucket))
                                    .buckets()
                                    .end());
            sides.add(
                    snapshot == null
                            ? List.of()
                            : Snapshots.part(snapshot, table.id()).getRunsList());
        }
        BucketRange segment = new BucketRange(nextBucket, segmentEnd);
        Set<FileRef> shared = Snapshots.ssts(everyKey ? List.of() : sides.get(0))
                .map(SstEntry::getSst)
                .collect(Collectors.toSet());
        sides.forEach(runs ->
                shared.retainAll(Snapshots.ssts(runs).map(SstEntry::getSst).collect(Collectors.toSet())));
        List<SortedRun> differing = sides.stream()
                .flatMap(List::stream)
                .map(run -> SortedRun.newBuilder()
                        .addAllFiles(run.getFilesList().stream()
                                .filter(file -> !shared.contains(file.getSst()))
                                .toList())
                        .build())
                .filter(run -> run.getFilesCount() > 0)
                .distinct()
                .toList();
        keys = files.read(differing)
                .entries(KeyCodec.bucketStart(segment.first()), KeyCodec.bucketStart(segment.end()));
        lookups.clear();
        for (int i = 0; i < versions.size(); i++) {
            TableState state = versions.get(i).find(table);
            lookups.add(
                    state == null
                            ? null
                            : new SortedLookup(
                                    state, segment, Snapshots.keys(differing), Snapshots.keys(sides.get(i)), now));
        }
        nextBucket = segmentEnd;
    }

    public byte[] key() {
        return key;
    }

    /** The key's stored row in the version at this position, or null. */
    public byte @Nullable [] row(int version) {
        SortedLookup lookup = lookups.get(version);
        return lookup == null ? null : lookup.find(key);
    }

    /** The time for comparing versions: the latest that any of them goes by. */
    public static long latestTime(TableDef table, List<OpenVersion> versions) {
        return versions.stream()
                .map(version -> version.find(table))
                .filter(Objects::nonNull)
                .mapToLong(TableState::time)
                .max()
                .orElse(0);
    }

    /** Cursors of published files hold nothing, so only the files need letting go. */
    @Override
    public void close() {
        files.close();
    }
}
