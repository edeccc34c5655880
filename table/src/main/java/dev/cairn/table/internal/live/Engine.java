package dev.cairn.table.internal.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cairn.codec.internal.KeyCodec;
import dev.cairn.errors.CairnException;
import dev.cairn.errors.FencedException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.StorageException;
import dev.cairn.kv.internal.ClosedException;
import dev.cairn.kv.internal.Resources;
import dev.cairn.kv.internal.rocks.Mutation;
import dev.cairn.kv.internal.rocks.RocksPin;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.WriterMetrics;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.read.StoreContext;
import dev.cairn.table.internal.read.TableState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A writer's current state, and the locks and the path that every write takes.
 *
 * <p>The order of locks is the publish lock, {@link #writes}, keys, {@link #applying}. Gets take none of them.
 */
final class Engine {
    final KeyLocks keys = new KeyLocks();
    final @Nullable RowCache cache;
    final Map<WriterMetrics.Operation, Timings> timings = new EnumMap<>(WriterMetrics.Operation.class);
    final StoreContext context;

    /** Writes share it. Checkpoints, schema changes and reloads hold it alone. */
    private final ReentrantReadWriteLock writes = new ReentrantReadWriteLock();

    /** Shared round the database write alone, so that pinning several shards at one instant waits for nothing longer. */
    private final ReentrantReadWriteLock applying = new ReentrantReadWriteLock();

    private volatile @Nullable LiveState state;
    private volatile @Nullable CairnException failure;
    private volatile boolean closing;

    Engine(StoreContext context, long rowCacheBytes) {
        this.context = context;
        this.cache = rowCacheBytes > 0 ? new RowCache(rowCacheBytes, keys) : null;
        Arrays.stream(WriterMetrics.Operation.values()).forEach(operation -> timings.put(operation, new Timings()));
    }

    Timings timings(WriterMetrics.Operation operation) {
        return requireNonNull(timings.get(operation));
    }

    LiveState state() {
        LiveState current = state;
        if (current == null) {
            throw new ClosedException("the writer");
        }
        return current;
    }

    /**
     * Runs a read that takes no lock, and runs it again if the tables or shards changed under it: it may then have met a row of a schema
     * that it does not know, or a shard that has been closed.
     *
     * @param discard is given each result that is not returned
     */
    <T> T read(Supplier<T> read, Consumer<T> discard) {
        while (true) {
            LiveState before = state();
            try {
                T result = read.get();
                if (stillServes(before)) {
                    return result;
                }
                discard.accept(result);
            } catch (CairnException | ClosedException e) {
                if (stillServes(before)) {
                    throw e;
                }
            }
        }
    }

    <T> T read(Supplier<T> read) {
        return read(read, unused -> {});
    }

    /** A publish alone does not count, or frequent ones could keep a long read from ever ending. */
    @SuppressWarnings("ReferenceEquality") // A renewed claim always comes with a new map.
    private boolean stillServes(LiveState earlier) {
        LiveState now = state;
        return now == earlier
                || (now != null && now.numbered == earlier.numbered && now.catalog.sameAs(earlier.catalog));
    }

    /** Serves another version or other shards. Writes stop only if tables or shards change. */
    @SuppressWarnings("ReferenceEquality") // A renewed claim always comes with a new map.
    void show(Version version, NavigableMap<Integer, LocalShard> shards) {
        LiveState before = state;
        Catalog catalog = context.catalog(version.getTablesList());
        if (before != null
                && before.numbered == shards
                && List.copyOf(before.catalog.tables()).equals(List.copyOf(catalog.tables()))) {
            state = new LiveState(context, version, shards, cache);
            return;
        }
        withoutWrites(() -> {
            shards.values().forEach(shard -> shard.fit(catalog));
            state = new LiveState(context, version, shards, cache);
            shards.values().forEach(shard -> shard.trim(catalog));
            return true;
        });
    }

    <T> T withoutWrites(Supplier<T> action) {
        checkNotInCompute();
        writes.writeLock().lock();
        try {
            return action.get();
        } finally {
            writes.writeLock().unlock();
        }
    }

    /** Anything that waits for other writes would wait for ever from inside one. */
    void checkNotInCompute() {
        if (writes.getReadHoldCount() > 0) {
            throw new IllegalStateException("a compute function may read, but not write, publish or close");
        }
    }

    /** Refuses writes from now on, and waits for those under way. */
    void stopWrites() {
        withoutWrites(() -> closing = true);
    }

    void close() {
        state = null;
    }

    /** Stops the writer for good. The first cause is the one that is kept. */
    synchronized void fail(CairnException cause) {
        if (failure == null) {
            failure = cause;
        }
    }

    @Nullable
    CairnException failure() {
        return failure;
    }

    void checkHealthy() {
        CairnException cause = failure;
        if (cause instanceof FencedException) {
            throw new FencedException("this writer has been replaced: " + cause.getMessage());
        }
        if (cause != null) {
            throw new StorageException(
                    "this writer has failed and must be reopened, which loses no acknowledged write", cause);
        }
    }

    /** Pins every shard at one instant. */
    List<RocksPin> pin(LiveState current) {
        List<RocksPin> pins = new ArrayList<>();
        applying.writeLock().lock();
        try {
            return Resources.orClose(pins, () -> {
                current.shards.forEach(shard -> pins.add(shard.db.pin()));
                return pins;
            });
        } finally {
            applying.writeLock().unlock();
        }
    }

    /** Applies steps and progress markers, all of one shard, or nothing if a condition fails. */
    boolean apply(List<Step> steps, Map<Integer, String> markers, boolean sync) {
        checkNotInCompute();
        long start = System.nanoTime();
        writes.readLock().lock();
        try {
            LiveState current = state();
            if (closing) {
                throw new ClosedException("the writer");
            }
            checkHealthy();
            LocalShard shard = route(current, steps, markers);
            BitSet stripes = new BitSet();
            steps.forEach(step -> stripes.set(KeyLocks.stripe(step.key())));
            return shard == null
                    || keys.holding(stripes, () -> {
                        List<Mutation> mutations =
                                new Resolution(current, shard, context.options().clock()).of(steps);
                        if (mutations != null) {
                            markers.values()
                                    .forEach(marker -> mutations.add(
                                            new Mutation(Mutation.NOTES, LocalShard.PROGRESS, marker.getBytes(UTF_8))));
                            write(shard, mutations, sync, current.shards.size() > 1);
                        }
                        return mutations != null;
                    });
        } finally {
            writes.readLock().unlock();
            timings(WriterMetrics.Operation.WRITE).since(start);
        }
    }

    private static @Nullable LocalShard route(LiveState current, List<Step> steps, Map<Integer, String> markers) {
        LocalShard shard = null;
        for (int number : markers.keySet()) {
            shard = same(shard, current.shard(number), () -> "its progress marker");
        }
        for (Step step : steps) {
            TableState table = current.state(step.table());
            shard = same(
                    shard,
                    current.shards.get(table.indexOf(KeyCodec.bucket(step.key(), 0))),
                    () -> "key " + table.table().keys().wrap(step.key()) + " of " + table.table());
        }
        return shard;
    }

    private static LocalShard same(@Nullable LocalShard first, LocalShard next, Supplier<String> what) {
        if (first != null && first != next) {
            throw new InvalidInputException("a batch cannot cross shards: it is for " + first.buckets + ", and "
                    + what.get() + " is for " + next.buckets);
        }
        return next;
    }

    private void write(LocalShard shard, List<Mutation> mutations, boolean sync, boolean severalShards) {
        if (mutations.isEmpty()) {
            return;
        }
        shard.db.admit(mutations);
        for (Mutation mutation : mutations) {
            if (!shard.written.contains(mutation.table())) {
                shard.written.add(mutation.table());
            }
            if (cache != null) {
                cache.invalidate(shard, mutation);
            }
        }
        if (!severalShards) {
            writeOrFail(shard, mutations, sync);
            return;
        }
        applying.readLock().lock();
        try {
            writeOrFail(shard, mutations, sync);
        } finally {
            applying.readLock().unlock();
        }
    }

    private void writeOrFail(LocalShard shard, List<Mutation> mutations, boolean sync) {
        try {
            shard.db.write(mutations, sync);
        } catch (CairnException e) {
            // RocksDB refuses writes after such an error even when its cause has gone, and Java cannot resume it.
            fail(e);
            throw e;
        }
    }
}
