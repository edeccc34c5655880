package dev.cairn.jmh.scenario;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.cairn.Cairn;
import dev.cairn.jmh.common.Order;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Spread;
import dev.cairn.jmh.common.WrongAnswer;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.objects.Envelope;
import dev.cairn.snapshot.internal.objects.ObjectName;
import dev.cairn.table.CommitResult;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Do thousands of tiny publishes pile up files? With one bucket and ascending keys no two files overlap, so compaction is
 * never forced to merge any.
 */
final class TinyScenario {
    private TinyScenario() {}

    static void run(Job job) {
        UnixOperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(UnixOperatingSystemMXBean.class);
        Report.figure("limit on open files", "%d", system.getMaxFileDescriptorCount());
        Cairn.createStore(job.store(), StoreOptions.defaults().buckets(1)).close();
        double[] millis = new double[job.rounds()];
        long openFiles = 0;
        try (StoreWriter writer = job.openWriter()) {
            Table<Order> orders = writer.table(Orders.TABLE, Order.class, Orders.KEY);
            int row = 0;
            for (int i = 0; i < millis.length; i++) {
                for (long end = (i + 1L) * job.rows() / millis.length; row < end; row++) {
                    orders.put(Orders.row(row, 0));
                }
                long start = System.nanoTime();
                WrongAnswer.unlessEqual(
                        "a publish",
                        CommitResult.Outcome.CREATED,
                        writer.publish().outcome());
                millis[i] = Report.millisSince(start);
                openFiles = Math.max(openFiles, system.getOpenFileDescriptorCount());
            }
            job.checkRows(writer);
        }
        job.checkPublished(row -> 0);
        int tenth = Math.max(1, millis.length / 10);
        Report.figure("publishes", "%,d", millis.length);
        Report.figure(
                "a publish of the first tenth, ms",
                "%s",
                Spread.of(Arrays.copyOf(millis, tenth)).show(1));
        Report.figure(
                "a publish of the last tenth, ms",
                "%s",
                Spread.of(Arrays.copyOfRange(millis, millis.length - tenth, millis.length))
                        .show(1));
        Report.figure("most open files after a publish", "%d", openFiles);
        Report.figure(
                "most SST files in a snapshot",
                "%d",
                job.objects(ObjectName.SNAPSHOTS).stream()
                        .mapToLong(TinyScenario::sstFiles)
                        .max()
                        .orElseThrow());
        Report.figure("largest snapshot manifest", "%,d bytes", job.largestObject(ObjectName.SNAPSHOTS));
        Report.figure("largest version manifest", "%,d bytes", job.largestObject(ObjectName.VERSIONS));
    }

    private static long sstFiles(Path manifest) {
        byte[] bytes = LocalFiles.io("read " + manifest, () -> Files.readAllBytes(manifest));
        return Snapshots.ssts(Envelope.SNAPSHOT.unwrap(manifest.toString(), bytes, Snapshot.parser()))
                .count();
    }
}
