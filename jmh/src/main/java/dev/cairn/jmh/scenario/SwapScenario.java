package dev.cairn.jmh.scenario;

import dev.cairn.Cairn;
import dev.cairn.jmh.common.Order;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Spread;
import dev.cairn.jmh.common.Summary;
import dev.cairn.jmh.common.WrongAnswer;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.ReaderOptions;
import dev.cairn.table.Ref;
import dev.cairn.table.Store;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.openjdk.jmh.util.SampleBuffer;
import org.openjdk.jmh.util.Statistics;

/**
 * Does a get wait while a following reader swaps versions? The versions are published beforehand, and a branch is moved along
 * them, so that no writer takes the reader's processors, as none would on a server.
 */
final class SwapScenario {
    private static final String BRANCH = "serving";
    private static final int UPDATES = 1_000;
    private static final int WARM_UP_GETS = 500_000;
    private static final int QUIET_MILLIS = 100;

    private final Job job;
    /** A row is updated once at most, by the publish with this number. */
    private final int[] updatedBy;

    private final SplittableRandom random = new SplittableRandom(1);
    private final SampleBuffer between = new SampleBuffer();
    private final SampleBuffer during = new SampleBuffer();

    /** Twice the number of finished swaps, plus one while another is under way. */
    private final AtomicInteger phase = new AtomicInteger();

    private SwapScenario(Job job) {
        this.job = job;
        this.updatedBy = new int[job.rows()];
    }

    static void run(Job job) {
        job.load(TableOptions.defaults());
        SwapScenario scenario = new SwapScenario(job);
        scenario.measure(scenario.publishAll());
    }

    private long[] publishAll() {
        long[] versions = new long[job.rounds()];
        int updates = Math.min(UPDATES, job.rows() / job.rounds());
        try (StoreWriter writer = job.openWriter()) {
            writer.store().editRefs(refs -> refs.createBranch(BRANCH, Ref.MAIN));
            Table<Order> orders = writer.table(Orders.TABLE, Order.class);
            for (int publish = 1; publish <= versions.length; publish++) {
                for (int i = 0; i < updates; i++) {
                    int row = Orders.scattered((publish - 1) * updates + i, job.rows());
                    orders.put(Orders.row(row, publish));
                    updatedBy[row] = publish;
                }
                versions[publish - 1] = writer.publish().version();
            }
        }
        return versions;
    }

    private void measure(long[] versions) {
        // A refresh is what a poll does. Calling it here instead tells exactly when a swap begins and ends.
        ReaderOptions options = ReaderOptions.defaults().at(Ref.name(BRANCH)).pollEvery(Duration.ofDays(1));
        try (Store store = Cairn.store(job.store());
                GlobalReader reader = Cairn.follow(job.store(), options)) {
            TableReader<Summary> orders = reader.table(Orders.TABLE, Summary.class);
            SampleBuffer ignored = new SampleBuffer();
            for (int i = 0; i < Math.min(WARM_UP_GETS, job.rows()); i++) {
                get(orders, ignored);
            }
            CompletableFuture<Spread> swaps = CompletableFuture.supplyAsync(() -> swapAll(store, reader, versions));
            long waits = waits();
            while (!swaps.isDone()) {
                get(orders, between);
            }
            waits = waits() - waits;
            Report.figure(versions.length + " swaps, ms", "%s", swaps.join().show(1));
            report("gets during swaps", during);
            report("gets between swaps", between);
            Report.figure("times that a get blocked or parked", "%d", waits);
        }
    }

    private Spread swapAll(Store store, GlobalReader reader, long[] versions) {
        double[] millis = new double[versions.length];
        for (int i = 0; i < versions.length; i++) {
            Ref next = Ref.version(versions[i]);
            store.editRefs(refs -> refs.moveBranch(BRANCH, next));
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(QUIET_MILLIS));
            phase.incrementAndGet();
            long start = System.nanoTime();
            boolean swapped = reader.refresh();
            millis[i] = Report.millisSince(start);
            phase.incrementAndGet();
            WrongAnswer.unlessEqual("whether the reader swapped", true, swapped);
            WrongAnswer.unlessEqual(
                    "the version served", versions[i], reader.status().version());
        }
        return Spread.of(millis);
    }

    /** Times one get, which counts as during a swap if any part of it is. */
    private void get(TableReader<Summary> orders, SampleBuffer quiet) {
        int row = random.nextInt(job.rows());
        int first = phase.get();
        long start = System.nanoTime();
        Summary found = orders.get(Orders.key(orders, row)).orElse(null);
        long nanos = System.nanoTime() - start;
        int last = phase.get();
        (first == last && first % 2 == 0 ? quiet : during).add(nanos);

        int revision = Orders.revisionOf(row, found);
        int publish = updatedBy[row];
        boolean mayBeOld = publish > first / 2;
        boolean mayBeNew = publish <= (last + 1) / 2;
        if (!(mayBeOld && revision == 0) && !(mayBeNew && revision == publish)) {
            throw new WrongAnswer(
                    "the revision of row " + row + " after " + first / 2 + " swaps", mayBeOld ? 0 : publish, revision);
        }
    }

    private static long waits() {
        ThreadInfo thread = ManagementFactory.getThreadMXBean()
                .getThreadInfo(Thread.currentThread().getId());
        return thread.getBlockedCount() + thread.getWaitedCount();
    }

    private static void report(String name, SampleBuffer samples) {
        Statistics nanos = samples.getStatistics(1);
        Report.figure(
                name,
                "%,d: median %,.0f ns, p99 %,.0f ns, p99.9 %,.0f ns, most %,.0f ns",
                nanos.getN(),
                nanos.getPercentile(50),
                nanos.getPercentile(99),
                nanos.getPercentile(99.9),
                nanos.getMax());
    }
}
