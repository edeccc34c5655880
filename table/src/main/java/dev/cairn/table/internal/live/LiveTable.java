package dev.cairn.table.internal.live;

import static java.util.Objects.requireNonNull;

import dev.cairn.codec.Key;
import dev.cairn.codec.Row;
import dev.cairn.codec.internal.RowBytes;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.kv.internal.Resources;
import dev.cairn.kv.internal.rocks.RocksPin;
import dev.cairn.table.Cursor;
import dev.cairn.table.Scan;
import dev.cairn.table.Table;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import dev.cairn.table.WriterMetrics;
import dev.cairn.table.internal.catalog.Binding;
import dev.cairn.table.internal.catalog.Edit;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.read.BoundTable;
import dev.cairn.table.internal.read.TableSource;
import dev.cairn.table.internal.read.TableState;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The implementation of {@link Table}. Each write is a batch of its own. */
final class LiveTable<T> extends BoundTable<T> implements Table<T> {
    final Engine engine;
    final boolean sync;
    private final @Nullable Duration ttl;
    private final Timings gets;

    LiveTable(Engine engine, Binding<T> binding, boolean sync, @Nullable Duration ttl) {
        super(new Source(engine, binding.table()), binding);
        this.engine = engine;
        this.sync = sync;
        this.ttl = ttl;
        this.gets = engine.timings(WriterMetrics.Operation.GET);
    }

    private static final class Source implements TableSource {
        private record Seen(LiveState live, TableState state) {}

        private final Engine engine;
        private final TableDef table;

        /** Immutable, so threads may race on it. */
        private @Nullable Seen seen;

        Source(Engine engine, TableDef table) {
            this.engine = engine;
            this.table = table;
        }

        @Override
        public TableState current() {
            LiveState live = engine.state();
            Seen known = seen;
            if (known == null || known.live != live) {
                known = new Seen(live, live.state(table));
                seen = known;
            }
            return known.state;
        }

        @Override
        public Held hold(OptionalLong scope, BooleanSupplier manyBuckets) {
            LiveState live = engine.state();
            // One shard's iterator is consistent by itself.
            if (live.shards.size() == 1 || !manyBuckets.getAsBoolean()) {
                return new Held(live.state(table), () -> {});
            }
            List<RocksPin> pins = engine.pin(live);
            return Resources.orClose(
                    pins,
                    () -> new Held(
                            live.pinned(table, pins, engine.context::epochSecond), () -> Resources.closeAll(pins)));
        }
    }

    @Override
    public Optional<T> get(Key key) {
        int weight = gets.sample();
        long start = weight > 0 ? System.nanoTime() : 0;
        Optional<T> row = engine.read(() -> super.get(key));
        gets.record(weight > 0 ? System.nanoTime() - start : 0, weight);
        return row;
    }

    @Override
    public List<Optional<T>> multiGet(List<Key> keys) {
        long start = System.nanoTime();
        List<Optional<T>> rows = engine.read(() -> super.multiGet(keys));
        engine.timings(WriterMetrics.Operation.MULTI_GET).since(start);
        return rows;
    }

    @Override
    public Cursor<T> scan(Scan scan) {
        long start = System.nanoTime();
        Cursor<T> cursor = engine.read(() -> super.scan(scan), Cursor::close);
        engine.timings(WriterMetrics.Operation.SCAN).since(start);
        return cursor;
    }

    @Override
    public TableReader<Row> project(String... columns) {
        return new LiveTable<>(engine, binding().table().bind(Arrays.asList(columns)), sync, ttl);
    }

    Step step(Key key, Step.Action action) {
        TableDef table = binding().table();
        return new Step(table, table.keys().bytes(key), action, ttl);
    }

    /** A step about a row, which is validated and encoded now. */
    private Step about(T row, BiFunction<byte[], Edit, Step.Action> action) {
        Binding<T> binding = binding();
        @Nullable Object[] values = binding.values(row);
        byte[] key = binding.key(values).bytes();
        return new Step(binding.table(), key, action.apply(key, Edit.put(binding.table(), values)), ttl);
    }

    Step putting(T row) {
        return about(row, (key, edit) -> (state, current) -> Step.Decision.write(edit));
    }

    Step requiring(T row) {
        return about(row, (key, edit) -> (state, current) -> {
            byte[] stored = current.get();
            return Step.Decision.require(stored != null
                    && state.table().sameValues(key, stored, requireNonNull(edit.apply(state.table(), key, stored))));
        });
    }

    Step deleting(Key key) {
        return step(key, (state, current) -> Step.Decision.write(Edit.DELETE));
    }

    Step updating(Key key, Row changes) {
        Binding<T> binding = binding();
        Edit edit = Edit.update(binding.table(), binding.underCurrentNames(changes));
        return step(key, (state, current) -> new Step.Decision(current.get() != null, edit));
    }

    private boolean apply(List<Step> steps) {
        return engine.apply(steps, Map.of(), sync);
    }

    @Override
    public void put(T row) {
        apply(List.of(putting(row)));
    }

    @Override
    public void delete(Key key) {
        apply(List.of(deleting(key)));
    }

    @Override
    public boolean putIfAbsent(T row) {
        return apply(List.of(about(
                row, (key, edit) -> (state, current) -> new Step.Decision(current.get() == null, edit))));
    }

    @Override
    public boolean compareAndSet(T expected, T row) {
        checkSameKey(keyOf(expected), row);
        return apply(List.of(requiring(expected), putting(row)));
    }

    @Override
    public boolean update(Key key, Row changes) {
        return apply(List.of(updating(key, changes)));
    }

    @Override
    public Optional<T> compute(Key key, UnaryOperator<Optional<T>> function) {
        AtomicReference<Optional<T>> result = new AtomicReference<>(Optional.empty());
        apply(List.of(step(key, (state, current) -> {
            Binding<T> binding = binding();
            Optional<T> before = Optional.ofNullable(current.get())
                    .map(stored -> binding.decoder()
                            .decode(RowBytes.of(binding.table().keys().bytes(key), stored)
                                    .versions(state.versions())));
            Optional<T> after =
                    requireNonNull(function.apply(before), "a compute function returns an Optional, never null");
            result.set(after);
            if (after.isEmpty()) {
                return new Step.Decision(true, before.isEmpty() ? null : Edit.DELETE);
            }
            checkSameKey(key, after.get());
            return Step.Decision.write(Edit.put(binding.table(), binding.values(after.get())));
        })));
        return requireNonNull(result.get());
    }

    private void checkSameKey(Key key, T row) {
        if (!key.equals(keyOf(row))) {
            throw new InvalidInputException(
                    binding().table() + ": expected a row with key " + key + ", found key " + keyOf(row));
        }
    }

    @Override
    public Table<T> synced() {
        return new LiveTable<>(engine, binding(), true, ttl);
    }

    @Override
    public Table<T> withTtl(Duration time) {
        if (!binding().table().expires()) {
            throw new InvalidInputException(binding().table() + " was created without expiry");
        }
        return new LiveTable<>(
                engine, binding(), sync, TableOptions.defaults().ttl(time).ttl().orElseThrow());
    }
}
