package dev.cairn.table.internal.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cairn.codec.internal.Trailer;
import dev.cairn.errors.CorruptionException;
import dev.cairn.kv.internal.Slice;
import dev.cairn.kv.internal.rocks.Family;
import dev.cairn.kv.internal.rocks.Mutation;
import dev.cairn.kv.internal.rocks.RocksLogs;
import dev.cairn.kv.internal.rocks.RocksShard;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SstEntry;
import dev.cairn.snapshot.internal.format.TableEntry;
import dev.cairn.snapshot.internal.format.TableRuns;
import dev.cairn.table.BucketRange;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.format.LocalSnapshot;
import dev.cairn.table.internal.format.ShardState;
import dev.cairn.table.internal.lineage.Stamper;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A shard's database, and how it stands to what is published. Writes may come from any thread; all else is under the
 * publish lock.
 */
final class LocalShard implements AutoCloseable {
    static final byte[] PROGRESS = "progress".getBytes(UTF_8);

    final BucketRange buckets;
    final Path path;
    final RocksShard db;

    /** The tables written since the last snapshot. */
    final Set<Integer> written = ConcurrentHashMap.newKeySet();

    private final ShardState.Builder state;
    private volatile Stamper stamper = new Stamper(0, 0);

    /**
     * The files of the latest snapshot, by local name. Only these may be used again: each is in every snapshot since the
     * committed one, or was uploaded since, so cleanup has kept it. Within one database a name is never reused.
     */
    private Map<String, SstEntry> uploaded = Map.of();

    private Map<Integer, Long> revisions = Map.of();
    private @Nullable FileRef latest;
    private long latestSequence;
    private List<TableEntry> latestTables = List.of();

    LocalShard(ShardState state, Path path, RocksShard db) {
        this.buckets = new BucketRange(state.getFirstBucket(), state.getEndBucket());
        this.state = state.toBuilder();
        this.path = path;
        this.db = db;
    }

    static LocalShard open(WriterDirectory directory, ShardState state, int siblings) {
        Path path = directory.path.resolve(state.getDirectory());
        RocksLogs.check(path, new RocksLogs.Mark(state.getManifest(), state.getManifestLength()));
        LocalShard shard = new LocalShard(state, path, RocksShard.open(path, siblings));
        // An earlier copy of the whole database passes every other check.
        if (shard.db.sequence() < state.getBase().getSequence()) {
            shard.close();
            throw new CorruptionException(path.toString(), "it has lost writes that were published");
        }
        return shard;
    }

    static Family family(TableDef table) {
        return new Family(table.id(), table.compressed(), table.ttlSeconds());
    }

    ShardState state() {
        return state.build();
    }

    /** Notes what the database has flushed, so that the loss of any of it shows when it is next opened. */
    ShardState mark() {
        RocksLogs.Mark mark = db.mark();
        return state.setManifest(mark.manifest())
                .setManifestLength(mark.length())
                .build();
    }

    Stamper stamper() {
        return stamper;
    }

    Map<String, SstEntry> uploaded() {
        return uploaded;
    }

    Optional<String> progress() {
        Slice value = new Slice();
        return db.reader(Mutation.NOTES).get(PROGRESS, value)
                ? Optional.of(new String(value.toArray(), UTF_8))
                : Optional.empty();
    }

    boolean hasUnpublished() {
        return db.sequence() > state.getBase().getSequence();
    }

    /** Whether a version's entry is what this database builds on: its base, or one of its own later snapshots. */
    boolean continues(ShardEntry entry) {
        String name = entry.getSnapshot().getName();
        return StoredVersion.range(entry).equals(buckets)
                && (name.equals(state.getBase().getName())
                        ? entry.getReplaced() == state.getBaseReplaced()
                        : entry.getReplaced() == 0
                                && state.getPendingList().stream()
                                        .anyMatch(pending -> pending.getName().equals(name)));
    }

    /** Starts to write under a new epoch, on top of a snapshot that it {@link #continues}. */
    void begin(long epoch, ShardEntry entry, Snapshot base) {
        state.getPendingList().stream()
                .filter(pending -> pending.getName().equals(entry.getSnapshot().getName()))
                .findFirst()
                .ifPresent(pending -> committed(pending.getStamp()));
        // The rest were taken under an epoch that has ended, so nobody can commit them now.
        state.clearPending();
        if (hasUnpublished()) {
            written.addAll(db.tables());
        } else {
            state.clearUnmappedStamps();
        }
        stamper = new Stamper(epoch, 1);
        state.addUnmappedStamps(stamper.stamp());
        latest = null;
        remember(base);
    }

    private void remember(Snapshot snapshot) {
        Map<String, SstEntry> files = new HashMap<>();
        Map<String, SstEntry> byObject = new HashMap<>();
        Snapshots.ssts(snapshot).forEach(file -> {
            byObject.put(file.getSst().getName(), file);
            files.put(file.getLocalName(), file);
        });
        state.getIngestedMap()
                .forEach((local, object) ->
                        files.compute(local, (name, known) -> known != null ? known : byObject.get(object)));
        files.remove("");
        uploaded = files;
        revisions =
                snapshot.getPartsList().stream().collect(Collectors.toMap(TableRuns::getTable, TableRuns::getRevision));
    }

    /** Notes that the snapshot which closed this stamp's interval is the branch's. */
    void committed(long stamp) {
        List<LocalSnapshot> pending = List.copyOf(state.getPendingList());
        pending.stream()
                .filter(snapshot -> snapshot.getStamp() == stamp)
                .findFirst()
                .ifPresent(snapshot -> state.setBase(snapshot)
                        .setBaseReplaced(0)
                        .clearIngested()
                        .clearPending()
                        .addAllPending(pending.stream()
                                .filter(later -> later.getStamp() > stamp)
                                .toList())
                        .clearUnmappedStamps()
                        .addUnmappedStamps(stamp + 1));
    }

    FileRef latestSnapshot() {
        return requireNonNull(latest);
    }

    /** Whether the latest snapshot can serve again: nothing has been written since, and it has these tables. */
    boolean isUpToDate(List<TableEntry> tables) {
        return latest != null && db.sequence() == latestSequence && tables.equals(latestTables);
    }

    /** The shard at one instant, not yet uploaded. */
    record Cut(
            Path directory,
            Map<Integer, List<List<String>>> runs,
            Snapshot.Builder snapshot,
            long sequence,
            Map<Integer, Long> revisions) {}

    /** Takes a checkpoint. Writes must be stopped. */
    Cut cut(Path directory) {
        Map<Integer, List<List<String>>> runs = db.checkpoint(directory);
        long stamp = stamper.stamp();
        Snapshot.Builder snapshot = Snapshot.newBuilder()
                .setFirstBucket(buckets.first())
                .setEndBucket(buckets.end())
                .setEpoch(stamper.epoch())
                .setPublish(stamper.closeInterval())
                .addAllRecoveredStamps(state.getUnmappedStampsList().stream()
                        .filter(first -> first >>> 32 != stamper.epoch())
                        .toList());
        progress().ifPresent(snapshot::setProgress);
        // Kept even if the upload fails, so that the next snapshot still says that these tables changed.
        Map<Integer, Long> next = new HashMap<>(revisions);
        written.forEach(table -> next.put(table, stamp));
        written.clear();
        revisions = next;
        return new Cut(directory, runs, snapshot, db.sequence(), next);
    }

    /** Notes a snapshot that has been stored. */
    void stored(FileRef file, Snapshot snapshot, long sequence) {
        state.addPending(LocalSnapshot.newBuilder()
                .setName(file.getName())
                .setSequence(sequence)
                .setStamp(Trailer.stamp(snapshot.getEpoch(), snapshot.getPublish())));
        latest = file;
        latestSequence = sequence;
        latestTables = snapshot.getTablesList();
        remember(snapshot);
    }

    /** Makes the column families those of a catalog. Writes must be stopped. */
    void fit(Catalog catalog) {
        catalog.tables().forEach(table -> db.create(family(table)));
    }

    /** Drops the tables that a catalog lacks. Writes must be stopped. */
    void trim(Catalog catalog) {
        db.tables().stream().filter(table -> catalog.find(table) == null).forEach(db::drop);
    }

    @Override
    public void close() {
        db.close();
    }
}
