package dev.cairn.table.internal.live;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.cairn.codec.Key;
import dev.cairn.codec.PrimaryKey;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.StorageException;
import dev.cairn.kv.internal.ClosedException;
import dev.cairn.kv.internal.Resources;
import dev.cairn.kv.internal.rocks.RocksStats;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.table.Batch;
import dev.cairn.table.BucketRange;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.CommitResult;
import dev.cairn.table.ConsistentRead;
import dev.cairn.table.Ref;
import dev.cairn.table.SchemaChange;
import dev.cairn.table.ShardSnapshot;
import dev.cairn.table.Store;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.TableOptions;
import dev.cairn.table.WriterMetrics;
import dev.cairn.table.WriterOptions;
import dev.cairn.table.internal.catalog.Binding;
import dev.cairn.table.internal.catalog.Refs;
import dev.cairn.table.internal.change.ClaimHolder;
import dev.cairn.table.internal.change.Rollback;
import dev.cairn.table.internal.change.Target;
import dev.cairn.table.internal.read.StoreContext;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The implementation of {@link StoreWriter}: the calls on its tables, and its background work. */
public final class LiveWriter implements StoreWriter {
    private static final System.Logger LOG = System.getLogger(LiveWriter.class.getName());

    private final StoreContext context;
    private final WriterOptions options;
    private final WriterDirectory directory;
    private final Engine engine;
    private final Publisher publisher;
    private final Store store;
    private final ScheduledExecutorService background =
            Executors.newScheduledThreadPool(2, Resources.daemons("cairn-writer"));
    private final AtomicBoolean closed = new AtomicBoolean();
    private final LongAdder errors = new LongAdder();
    private volatile @Nullable RuntimeException lastError;

    private LiveWriter(
            StoreContext context,
            WriterOptions options,
            WriterDirectory directory,
            Function<ClaimHolder, Store> stores) {
        this.context = context;
        this.options = options;
        this.directory = directory;
        this.engine = new Engine(context, options.rowCacheBytes());
        Claims claims = new Claims(context, directory, options);
        this.publisher = new Publisher(engine, directory, claims);
        this.store = stores.apply(publisher);
        Claims.Claimed claimed = claims.open();
        Resources.orClose(claimed.shards().values(), () -> {
            engine.show(claimed.version(), claimed.shards());
            return true;
        });
    }

    /** Takes over the context once it returns. {@code stores} makes the handle for {@link #store}. */
    public static LiveWriter open(StoreContext context, WriterOptions options, Function<ClaimHolder, Store> stores) {
        Repository repository = context.repository();
        Root root = repository.root();
        String branchId = Roots.branchNamed(root, options.branch()).getId();
        Optional<Ref> resume = options.resumeFrom().map(ref -> Ref.version(Refs.resolve(repository, root, ref)));
        WriterDirectory directory = new WriterDirectory(
                options.directory().orElseGet(() -> defaultDirectory(repository, branchId, options)),
                repository.id(),
                branchId);
        LiveWriter writer =
                Resources.orClose(List.of(directory), () -> new LiveWriter(context, options, directory, stores));
        return Resources.orClose(List.of(writer), () -> {
            resume.ifPresent(writer::resume);
            options.publishEvery().ifPresent(interval -> writer.every(interval, "publishing", writer::publish));
            options.cleanEvery()
                    .ifPresent(interval ->
                            writer.every(interval, "cleanup", () -> writer.store.cleanup(options.retention())));
            return writer;
        });
    }

    private static Path defaultDirectory(Repository repository, String branchId, WriterOptions options) {
        Path writers = repository.store().localFile("writers");
        if (writers == null) {
            throw new InvalidInputException("a writer of " + repository.store().location()
                    + " needs a local directory: set WriterOptions.directory");
        }
        // A branch's id is a user's text, and never becomes a path.
        return writers.resolve(
                branchId.equals(Roots.MAIN) && options.shards().isEmpty()
                        ? Roots.MAIN
                        : HexFormat.of()
                                .toHexDigits(
                                        Hashing.xxh3_64().hashCharsToLong(branchId + new TreeSet<>(options.shards()))));
    }

    private void resume(Ref from) {
        Target target = Target.of(context, CommitOptions.defaults(), publisher);
        if (options.shards().isEmpty()) {
            Rollback.run(target, from);
        } else {
            Rollback.runOn(target, from, shards().values());
        }
        engine.checkHealthy();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    private void every(Duration interval, String what, Runnable task) {
        background.scheduleWithFixedDelay(
                () -> {
                    try {
                        task.run();
                    } catch (RuntimeException | Error e) {
                        // Whatever escaped would end the schedule, and nobody would be told.
                        if (!closed.get()) {
                            report(
                                    what,
                                    e instanceof RuntimeException known
                                            ? known
                                            : new StorageException(what + " failed", e));
                        }
                    }
                },
                interval.toMillis(),
                Math.max(1, interval.toMillis()),
                TimeUnit.MILLISECONDS);
    }

    private void report(String what, RuntimeException error) {
        errors.increment();
        lastError = error;
        LOG.log(Level.WARNING, what + " in the background failed", error);
        try {
            options.onError().accept(error);
        } catch (RuntimeException e) {
            LOG.log(Level.WARNING, "the writer's error listener failed", e);
        }
    }

    @Override
    public List<String> tableNames() {
        return engine.state().catalog.names();
    }

    @Override
    public Table<Row> table(String name) {
        return handle(engine.state().catalog.get(name).wholeRows());
    }

    @Override
    public <T extends Record> Table<T> table(String name, Class<T> type) {
        return handle(engine.state().catalog.get(name).bind(type));
    }

    @Override
    public <T extends Record> Table<T> table(String name, Class<T> type, PrimaryKey key) {
        return fit(name, type, key, null);
    }

    @Override
    public <T extends Record> Table<T> table(String name, Class<T> type, PrimaryKey key, TableOptions tableOptions) {
        return fit(name, type, key, requireNonNull(tableOptions));
    }

    private <T extends Record> Table<T> fit(
            String name, Class<T> type, PrimaryKey key, @Nullable TableOptions tableOptions) {
        return handle(publisher
                .changeTables((evolution, catalog) -> evolution.fit(catalog, name, type, key, tableOptions))
                .get(name)
                .bind(type));
    }

    @Override
    public Table<Row> createTable(String name, Schema schema, TableOptions tableOptions) {
        return handle(publisher
                .changeTables((evolution, catalog) -> evolution.create(catalog, name, schema, tableOptions))
                .get(name)
                .wholeRows());
    }

    private <T> Table<T> handle(Binding<T> binding) {
        return new LiveTable<>(engine, binding, false, null);
    }

    @Override
    public void alterTable(String name, SchemaChange... changes) {
        publisher.changeTables((evolution, catalog) -> evolution.alter(catalog, name, List.of(changes)));
    }

    @Override
    public void dropTable(String name) {
        publisher.changeTables((evolution, catalog) -> catalog.without(catalog.get(name)));
    }

    @Override
    public void refreshSchema() {
        publisher.refreshSchema();
    }

    @Override
    public Batch batch() {
        engine.state();
        return new LiveBatch(engine);
    }

    @Override
    public ConsistentRead consistentRead() {
        return new PinnedRead(engine);
    }

    @Override
    public NavigableMap<Integer, BucketRange> shards() {
        NavigableMap<Integer, BucketRange> shards = new TreeMap<>();
        engine.state().numbered.forEach((number, shard) -> shards.put(number, shard.buckets));
        return Collections.unmodifiableNavigableMap(shards);
    }

    @Override
    public int shardOf(Key key) {
        for (Map.Entry<Integer, LocalShard> shard : engine.state().numbered.entrySet()) {
            if (shard.getValue().buckets.contains(key.bucket())) {
                return shard.getKey();
            }
        }
        throw new InvalidInputException(
                "key " + key + " is in bucket " + key.bucket() + ", and this writer has " + shards().values());
    }

    @Override
    public Optional<String> progress(int shard) {
        return engine.read(() -> engine.state().shard(shard).progress());
    }

    @Override
    public CommitResult publish(CommitOptions commit) {
        return publisher.publish(commit);
    }

    @Override
    public List<ShardSnapshot> snapshot() {
        return publisher.snapshot();
    }

    @Override
    public CompletableFuture<List<ShardSnapshot>> snapshotAsync() {
        try {
            return CompletableFuture.supplyAsync(this::snapshot, background);
        } catch (RejectedExecutionException e) {
            throw new ClosedException("the writer");
        }
    }

    @Override
    public Store store() {
        engine.state();
        return store;
    }

    @Override
    public WriterMetrics metrics() {
        List<RocksStats> stats = engine.read(() ->
                engine.state().shards.stream().map(shard -> shard.db.stats()).toList());
        ToLongFunction<ToLongFunction<RocksStats>> sum =
                figure -> stats.stream().mapToLong(figure).sum();
        Map<WriterMetrics.Operation, WriterMetrics.Latency> operations = new EnumMap<>(WriterMetrics.Operation.class);
        engine.timings.forEach((operation, timings) -> operations.put(operation, timings.read()));
        RowCache cache = engine.cache;
        return new WriterMetrics(
                Collections.unmodifiableMap(operations),
                new WriterMetrics.Memory(
                        stats.get(0).budgetBytes(),
                        stats.get(0).cacheBytes(),
                        sum.applyAsLong(RocksStats::memtableBytes),
                        cache == null ? 0 : cache.hits.sum(),
                        cache == null ? 0 : cache.misses.sum(),
                        sum.applyAsLong(RocksStats::stalls),
                        Duration.ofNanos(sum.applyAsLong(RocksStats::stallNanos))),
                new WriterMetrics.Storage(
                        sum.applyAsLong(RocksStats::fileBytes),
                        sum.applyAsLong(RocksStats::pendingCompactionBytes),
                        sum.applyAsLong(RocksStats::runningCompactions),
                        sum.applyAsLong(RocksStats::backgroundErrors),
                        publisher.uploadedBytes.sum()),
                errors.sum(),
                Optional.<RuntimeException>ofNullable(engine.failure()).or(() -> Optional.ofNullable(lastError)));
    }

    @Override
    public void close() {
        engine.checkNotInCompute();
        // A second caller waits, so that the directory is free to reopen when any call returns.
        AutoCloseable shards = () -> publisher.alone(() -> {
            if (!closed.getAndSet(true)) {
                background.shutdown();
                Resources.closeAll(List.<AutoCloseable>of(publisher::close, directory));
            }
        });
        // Outside the publish lock: the context waits for the store's calls, and those may be waiting for that lock.
        Resources.closeAll(List.of(shards, context));
    }
}
