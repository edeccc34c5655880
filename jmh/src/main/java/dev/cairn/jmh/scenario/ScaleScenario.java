package dev.cairn.jmh.scenario;

import dev.cairn.jmh.common.Order;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Spread;
import dev.cairn.jmh.common.Tally;
import dev.cairn.jmh.common.Variant;
import dev.cairn.jmh.common.WrongAnswer;
import dev.cairn.jmh.engines.CairnSnapshot;
import dev.cairn.jmh.engines.Contender;
import dev.cairn.table.CommitResult;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.TableOptions;
import java.nio.file.Path;
import java.util.function.DoubleSupplier;

/** What grows with the table? Opening, a get and a small publish are timed in turn on two stores, one ten times the other. */
final class ScaleScenario {
    private static final int WARM_UP_ROUNDS = 5;
    private static final int UPDATES = 1_000;

    private ScaleScenario() {}

    static void run(Job job) {
        Job small = new Job(job.directory().resolve("small"), job.rows(), job.rounds());
        Job large = new Job(job.directory().resolve("large"), 10 * job.rows(), job.rounds());
        small.load(TableOptions.defaults());
        large.load(TableOptions.defaults());
        compare("open, ms", job.rounds(), () -> open(small), () -> open(large));
        try (Contender few = warm(small);
                Contender many = warm(large)) {
            compare(
                    "get, ns",
                    job.rounds(),
                    () -> new Gets(few, small.rows()).time(job.rows() / 10),
                    () -> new Gets(many, large.rows()).time(job.rows() / 10));
        }
        try (StoreWriter few = small.openWriter();
                StoreWriter many = large.openWriter()) {
            compare("publish, ms", job.rounds(), new Publishes(few, small.rows()), new Publishes(many, large.rows()));
        }
    }

    private static void compare(String what, int rounds, DoubleSupplier small, DoubleSupplier large) {
        double[] few = new double[rounds];
        double[] many = new double[rounds];
        for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
            few[Math.max(0, round)] = small.getAsDouble();
            many[Math.max(0, round)] = large.getAsDouble();
        }
        Report.figure(what, "%s", Spread.of(few).show(1));
        Report.figure("  at ten times the rows", "%s", Spread.of(many).show(1));
        Report.figure(
                "  larger over smaller, in medians",
                "%.2f",
                Spread.of(many).median() / Spread.of(few).median());
    }

    private static double open(Job job) {
        long start = System.nanoTime();
        try (Contender reader = new CairnSnapshot(Path.of(job.store()), Variant.PLAIN)) {
            double millis = Report.millisSince(start);
            new Gets(reader, job.rows()).one();
            return millis;
        }
    }

    private static Contender warm(Job job) {
        Contender reader = new CairnSnapshot(Path.of(job.store()), Variant.PLAIN);
        Tally tally = new Tally();
        reader.scanAll(tally);
        tally.check(0, job.rows());
        return reader;
    }

    private static final class Publishes implements DoubleSupplier {
        private final StoreWriter writer;
        private final int rows;
        private int revision;

        Publishes(StoreWriter writer, int rows) {
            this.writer = writer;
            this.rows = rows;
        }

        @Override
        public double getAsDouble() {
            Table<Order> orders = writer.table(Orders.TABLE, Order.class);
            revision++;
            for (int i = 0; i < UPDATES; i++) {
                orders.put(Orders.row(Orders.scattered(revision * UPDATES + i, rows), revision));
            }
            long start = System.nanoTime();
            WrongAnswer.unlessEqual(
                    "a publish", CommitResult.Outcome.CREATED, writer.publish().outcome());
            return Report.millisSince(start);
        }
    }
}
