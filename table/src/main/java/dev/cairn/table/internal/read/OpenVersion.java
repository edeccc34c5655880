package dev.cairn.table.internal.read;

import static java.util.Objects.requireNonNull;

import dev.cairn.kv.internal.ClosedException;
import dev.cairn.kv.internal.Resources;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.BucketRange;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A version, or a lone shard snapshot, ready to be read. It counts its holders, and lets go of its files with the last.
 * Whoever opens it is the first holder.
 */
public final class OpenVersion implements AutoCloseable {
    /**
     * How a version is read.
     *
     * @param byClock whether expiry goes by the clock rather than the version's time
     * @param tables the names of the tables to load; empty for all
     * @param buckets the buckets to load; null for all
     * @param closer runs the unmapping, which can be slow
     */
    public record Mode(
            boolean byClock, Set<String> tables, @Nullable BucketRange buckets, Executor closer) {
        public static final Mode FIXED = new Mode(false, Set.of(), null, Runnable::run);
    }

    private final StoreContext context;
    private final Version manifest;
    private final List<Snapshot> snapshots;
    private final Catalog catalog;
    private final SharedFiles.Use files;
    private final Map<Integer, TableState> states = new HashMap<>();
    private final Runnable whenReleased;
    private final Mode mode;

    private final AtomicInteger holders = new AtomicInteger(1);

    OpenVersion(
            StoreContext context,
            Version manifest,
            List<Snapshot> snapshots,
            long scope,
            LongUnaryOperator versions,
            Mode mode,
            Runnable whenReleased) {
        this.context = context;
        this.manifest = manifest;
        this.snapshots = snapshots;

        this.mode = mode;
        this.whenReleased = whenReleased;
        this.catalog = new Catalog(context.catalog(manifest.getTablesList()).tables().stream()
                .filter(table -> mode.tables.isEmpty() || mode.tables.contains(table.name()))
                .toList());
        this.files =
                context.files().use(open -> scope > 0 ? context.repository().whileRetained(scope, open) : open.get());
        long time = Math.floorDiv(manifest.getEntry().getTime(), 1_000_000);
        LongSupplier now = mode.byClock ? context::epochSecond : () -> time;
        for (TableDef table : catalog.tables()) {
            List<TableState.Shard> shards = new ArrayList<>();
            for (Snapshot snapshot : snapshots) {
                BucketRange wanted = mode.buckets != null ? mode.buckets : StoredVersion.range(snapshot);
                shards.add(new TableState.Shard(
                        new BucketRange(
                                Math.max(snapshot.getFirstBucket(), wanted.first()),
                                Math.min(snapshot.getEndBucket(), wanted.end())),
                        files.read(Snapshots.part(snapshot, table.id()).getRunsList())));
            }
            states.put(table.id(), new TableState(table, shards, now, versions, scope));
        }
    }

    public StoreContext context() {
        return context;
    }

    public Version manifest() {
        return manifest;
    }

    public long number() {
        return manifest.getEntry().getNumber();
    }

    /** The snapshots of the shards that are loaded, in the order of each table's {@link TableState#shards}. */
    public List<Snapshot> snapshots() {
        return snapshots;
    }

    public Catalog catalog() {
        return catalog;
    }

    public SharedFiles.Use files() {
        return files;
    }

    /** The buckets that are loaded. */
    public BucketRange buckets() {
        return mode.buckets != null
                ? mode.buckets
                : new BucketRange(
                        snapshots.get(0).getFirstBucket(),
                        snapshots.get(snapshots.size() - 1).getEndBucket());
    }

    /** The state of the table with this one's id, or null if the version lacks it. */
    public @Nullable TableState find(TableDef table) {
        return states.get(table.id());
    }

    public TableState state(TableDef table) {
        TableState state = states.get(table.id());
        return state != null
                ? state
                : requireNonNull(states.get(catalog.current(table).id()));
    }

    /** Throws if the files are gone, as they are once the store or reader is closed. */
    public OpenVersion checkOpen() {
        if (files.isClosed()) {
            throw new ClosedException("the view's reader or store");
        }
        return this;
    }

    /** Lets go at once of a version that was never served. */
    public void discard() {
        Resources.closeAll(List.<AutoCloseable>of(files, whenReleased::run));
    }

    /** Becomes a holder, who must then call {@link #close} once. */
    public OpenVersion retain() {
        if (holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
            throw new ClosedException("the version");
        }
        return this;
    }

    public TableSource.Held hold(TableDef table) {
        return new TableSource.Held(state(table), retain()::close);
    }

    @Override
    public void close() {
        if (holders.decrementAndGet() == 0) {
            mode.closer.execute(this::discard);
        }
    }
}
