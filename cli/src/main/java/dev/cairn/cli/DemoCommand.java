package dev.cairn.cli;

import dev.cairn.Cairn;
import dev.cairn.codec.Decimal;
import dev.cairn.codec.Key;
import dev.cairn.codec.PrimaryKey;
import dev.cairn.codec.Row;
import dev.cairn.errors.CorruptionException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.Cursor;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.Scan;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.TableReader;
import dev.cairn.table.View;
import dev.cairn.table.WriterOptions;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Write rows through four shards, publish them, and check and time reading them back.",
        footer = {"  cairn demo", "  cairn demo playground && cairn scan playground orders --limit 5"})
final class DemoCommand extends Action {
    private static final int SHARDS = 4;
    private static final int TENANTS = 100;
    private static final int BATCH = 100;
    private static final List<String> STATUSES = List.of("new", "paid", "shipped");

    record Order(
            int tenant,
            long id,
            String status,
            @Decimal(precision = 12, scale = 2) BigDecimal total) {
        static Order numbered(long id) {
            return new Order(
                    (int) (id % TENANTS),
                    id,
                    STATUSES.get((int) (id % STATUSES.size())),
                    BigDecimal.valueOf(id * 37 % 100_000, 2));
        }
    }

    @Parameters(
            arity = "0..1",
            paramLabel = "DIR",
            description = "Where to create the store and leave it; by default, a temporary directory.")
    private @Nullable String location;

    @Option(names = "--rows", paramLabel = "N", description = "The number of rows; 200,000 by default.")
    private int rows = 200_000;

    private final List<Row> steps = new ArrayList<>();

    @Override
    public Integer call() throws IOException {
        if (rows < 1) {
            throw new InvalidInputException("--rows must be 1 or more, found " + rows);
        }
        if (location == null) {
            try (TemporaryDirectory scratch = new TemporaryDirectory(Path.of(System.getProperty("java.io.tmpdir")))) {
                return run(scratch.path().toString());
            }
        }
        if (Cairn.exists(location)) {
            throw new InvalidInputException(location + " already holds a store; give the demo a new directory");
        }
        return run(location);
    }

    private int run(String store) {
        terminal().say("Writing " + rows + " orders through " + SHARDS + " shards into " + store);
        write(store);
        read(store);
        terminal().print(steps.get(0).names(), steps.iterator());
        terminal().say("Every row was read back as written. The times include the JVM's warm-up.");
        return Exit.DONE;
    }

    private void write(String store) {
        try (StoreWriter writer = Cairn.open(
                store, WriterOptions.defaults().store(StoreOptions.defaults().shards(SHARDS)))) {
            Table<Order> orders = writer.table("orders", Order.class, PrimaryKey.primaryKey("tenant", "id"));
            time("put", () -> LongStream.range(0, rows).forEach(id -> orders.put(Order.numbered(id))));
            time("publish", writer::publish);
        }
    }

    private void read(String store) {
        try (GlobalReader reader = Cairn.read(store);
                View view = reader.view()) {
            TableReader<Order> orders = view.table("orders", Order.class);
            List<Order> expected = LongStream.range(0, rows)
                    .mapToObj(Order::numbered)
                    .collect(Collectors.toCollection(ArrayList::new));
            Collections.shuffle(expected, new Random(1));
            List<Key> keys = expected.stream().map(orders::keyOf).toList();
            time("get", () -> {
                for (int i = 0; i < rows; i++) {
                    check(store, Optional.of(expected.get(i)), orders.get(keys.get(i)));
                }
            });
            time("multi-get", () -> {
                for (int first = 0; first < rows; first += BATCH) {
                    int end = Math.min(rows, first + BATCH);
                    check(
                            store,
                            expected.subList(first, end).stream()
                                    .map(Optional::of)
                                    .toList(),
                            orders.multiGet(keys.subList(first, end)));
                }
            });
            expected.sort(Comparator.comparingInt(Order::tenant).thenComparingLong(Order::id));
            time("scan", () -> {
                try (Cursor<Order> cursor = orders.scan(Scan.all())) {
                    expected.forEach(order -> check(store, order, cursor.hasNext() ? cursor.next() : "the end"));
                    check(store, "the end", cursor.hasNext() ? cursor.next() : "the end");
                }
            });
        }
    }

    private static void check(String store, Object expected, Object found) {
        if (!expected.equals(found)) {
            throw new CorruptionException(store, "expected " + expected + ", found " + found);
        }
    }

    private void time(String step, Runnable work) {
        long start = System.nanoTime();
        work.run();
        long nanos = Math.max(1, System.nanoTime() - start);
        steps.add(Row.of(
                "step",
                step,
                "rows",
                rows,
                "milliseconds",
                nanos / 1_000_000,
                "rows_per_second",
                rows * 1_000_000_000L / nanos));
    }
}
