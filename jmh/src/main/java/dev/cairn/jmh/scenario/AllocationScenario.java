package dev.cairn.jmh.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.ThreadMXBean;
import dev.cairn.Cairn;
import dev.cairn.codec.Key;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Summary;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Does a get allocate more than its result? The JVM counts the bytes of gets, and of building equal results by hand. */
final class AllocationScenario {
    private AllocationScenario() {}

    static void run(Job job) {
        job.load(TableOptions.defaults());
        try (GlobalReader reader = Cairn.read(job.store())) {
            TableReader<Summary> orders = reader.table(Orders.TABLE, Summary.class);
            Key[] keys = IntStream.range(0, job.rows())
                    .mapToObj(row -> Orders.key(orders, row))
                    .toArray(Key[]::new);
            byte[][] statuses = IntStream.range(0, job.rows())
                    .mapToObj(row -> Orders.row(row, 0).status().getBytes(UTF_8))
                    .toArray(byte[][]::new);
            Report.figure("bytes allocated by a get", "%.1f", bytes(job, row -> orders.get(keys[row])));
            Report.figure(
                    "bytes of its result",
                    "%.1f",
                    bytes(job, row -> Optional.of(new Summary(row, new String(statuses[row], UTF_8)))));
        }
    }

    /** Of the last round. Results are kept, so that the compiler cannot do without them. */
    private static double bytes(Job job, IntFunction<Optional<Summary>> read) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        List<Optional<Summary>> results = new ArrayList<>(Collections.nCopies(job.rows(), Optional.empty()));
        long allocated = 0;
        for (int round = 0; round < job.rounds(); round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int row = 0; row < job.rows(); row++) {
                results.set(row, read.apply(row));
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        for (int row = 0; row < job.rows(); row++) {
            Orders.check(row, 0, results.get(row).orElse(null));
        }
        return (double) allocated / job.rows();
    }
}
