package dev.cairn.jmh.scenario;

import dev.cairn.Cairn;
import dev.cairn.jmh.common.Order;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Spread;
import dev.cairn.jmh.common.WrongAnswer;
import dev.cairn.table.Change;
import dev.cairn.table.Cursor;
import dev.cairn.table.Ref;
import dev.cairn.table.Results;
import dev.cairn.table.Scan;
import dev.cairn.table.Store;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.TableOptions;
import dev.cairn.table.View;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How much faster is the diff across one small publish than comparing full scans of both versions? */
final class DiffScenario {
    private static final int CHANGES = 1_000;

    private record Edit(Optional<Order> before, Optional<Order> after) {}

    private DiffScenario() {}

    static void run(Job job) {
        job.load(TableOptions.defaults());
        try (Store store = Cairn.store(job.store());
                View before = store.view(Ref.MAIN)) {
            Set<Edit> expected = publishChanges(job);
            int buckets = store.status().buckets();
            try (View after = store.view(Ref.MAIN)) {
                DoubleSupplier diff = () -> millis(expected, () -> diff(before, after));
                DoubleSupplier scans = () -> millis(expected, () -> compareScans(before, after, buckets));
                Report.figure("changes", "%,d", expected.size());
                Report.figure("first diff, cold", "%,.1f ms", diff.getAsDouble());
                Report.figure("first full scans, cold", "%,.1f ms", scans.getAsDouble());
                double[] diffTimes = new double[job.rounds()];
                double[] scanTimes = new double[job.rounds()];
                for (int i = 0; i < job.rounds(); i++) {
                    diffTimes[i] = diff.getAsDouble();
                    scanTimes[i] = scans.getAsDouble();
                }
                Report.figure("diff, ms", "%s", Spread.of(diffTimes).show(1));
                Report.figure("full scans, ms", "%s", Spread.of(scanTimes).show(1));
                Report.figure(
                        "full scans over diff",
                        "%s",
                        Spread.ofRatios(scanTimes, diffTimes).show(1));
            }
        }
    }

    /** A tenth are deletes, a tenth inserts, and the rest updates. */
    private static Set<Edit> publishChanges(Job job) {
        Set<Edit> edits = new HashSet<>();
        try (StoreWriter writer = job.openWriter()) {
            Table<Order> orders = writer.table(Orders.TABLE, Order.class);
            for (int i = 0; i < Math.min(CHANGES, job.rows()); i++) {
                int row = Orders.scattered(i, job.rows());
                Optional<Order> old = Optional.of(Orders.row(row, 0));
                Edit edit = switch (i % 10) {
                    case 0 -> new Edit(old, Optional.empty());
                    case 1 -> new Edit(Optional.empty(), Optional.of(Orders.row(job.rows() + row, 1)));
                    default -> new Edit(old, Optional.of(Orders.row(row, 1)));
                };
                edit.after().ifPresentOrElse(orders::put, () -> orders.delete(Orders.key(orders, row)));
                edits.add(edit);
            }
            writer.publish();
        }
        return edits;
    }

    private static double millis(Set<Edit> expected, Supplier<List<Edit>> method) {
        long start = System.nanoTime();
        List<Edit> found = method.get();
        double millis = Report.millisSince(start);
        WrongAnswer.unlessEqual("the number of changes", expected.size(), found.size());
        WrongAnswer.unlessEqual(
                "the number of right changes",
                expected.size(),
                found.stream().distinct().filter(expected::contains).count());
        return millis;
    }

    private static List<Edit> diff(View before, View after) {
        try (Results<Change<Order>> changes =
                after.diff(before, Orders.TABLE).project(Order.class).changes()) {
            return changes.stream()
                    .map(change -> new Edit(change.before(), change.after()))
                    .toList();
        }
    }

    /** What a caller would do without diffs: walk both versions side by side, a bucket at a time. */
    private static List<Edit> compareScans(View before, View after, int buckets) {
        List<Edit> edits = new ArrayList<>();
        for (int bucket = 0; bucket < buckets; bucket++) {
            try (Cursor<Order> olds = before.table(Orders.TABLE, Order.class).scan(Scan.bucket(bucket));
                    Cursor<Order> news = after.table(Orders.TABLE, Order.class).scan(Scan.bucket(bucket))) {
                Order old = next(olds);
                Order now = next(news);
                while (old != null || now != null) {
                    // Ids rise with tenants, so they alone give the key order.
                    int order = old == null ? 1 : now == null ? -1 : Long.compare(old.id(), now.id());
                    if (!Objects.equals(old, now)) {
                        edits.add(new Edit(
                                Optional.ofNullable(order <= 0 ? old : null),
                                Optional.ofNullable(order >= 0 ? now : null)));
                    }
                    old = order <= 0 ? next(olds) : old;
                    now = order >= 0 ? next(news) : now;
                }
            }
        }
        return edits;
    }

    private static @Nullable Order next(Cursor<Order> cursor) {
        return cursor.hasNext() ? cursor.next() : null;
    }
}
