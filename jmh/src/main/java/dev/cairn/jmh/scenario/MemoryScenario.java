package dev.cairn.jmh.scenario;

import dev.cairn.Cairn;
import dev.cairn.jmh.common.Order;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Summary;
import dev.cairn.jmh.common.WrongAnswer;
import dev.cairn.table.Batch;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.TableReader;
import dev.cairn.table.WriterMetrics;
import java.util.SplittableRandom;

/** Does a live table that far outgrows the memory budget keep the process's memory level? */
final class MemoryScenario {
    private static final long BUDGET = 512L << 20;
    private static final int BATCH_ROWS = 1_000;
    private static final int GETS_PER_BATCH = 50;

    private MemoryScenario() {}

    static void run(Job job) {
        Cairn.setMemoryBudget(BUDGET);
        Report.figure("memory budget", "%d MiB", BUDGET >> 20);
        Report.figure("MALLOC_ARENA_MAX", "%s", System.getenv().getOrDefault("MALLOC_ARENA_MAX", "not set"));
        try (ResidentMemory memory = new ResidentMemory()) {
            try (StoreWriter writer = job.openWriter()) {
                long start = System.nanoTime();
                long gets = writeAndGet(writer, job.rows());
                Report.figure("writing", "%.1f s, with %,d gets", Report.secondsSince(start), gets);
                start = System.nanoTime();
                job.checkRows(writer);
                Report.figure("scanning every row", "%.1f s", Report.secondsSince(start));
                start = System.nanoTime();
                writer.publish();
                Report.figure("publishing", "%.1f s", Report.secondsSince(start));
                WriterMetrics.Memory used = writer.metrics().memory();
                Report.figure(
                        "write stalls",
                        "%,d, %,d ms in all",
                        used.stalls(),
                        used.stalled().toMillis());
            }
            memory.report();
        }
    }

    /** Gets of rows written so far follow each batch, so that the block cache and the memtables compete throughout. */
    private static long writeAndGet(StoreWriter writer, int rows) {
        Table<Order> orders = writer.table(Orders.TABLE, Order.class, Orders.KEY);
        TableReader<Summary> summaries = writer.table(Orders.TABLE, Summary.class);
        SplittableRandom random = new SplittableRandom(1);
        long gets = 0;
        int written = 0;
        while (written < rows) {
            Batch batch = writer.batch();
            for (int end = Math.min(rows, written + BATCH_ROWS); written < end; written++) {
                batch.put(orders, Orders.row(Orders.scattered(written, rows), 0));
            }
            WrongAnswer.unlessEqual("whether a batch applied", true, batch.apply());
            for (int i = 0; i < GETS_PER_BATCH; i++, gets++) {
                int row = Orders.scattered(random.nextInt(written), rows);
                Orders.check(row, 0, summaries.get(Orders.key(summaries, row)).orElse(null));
            }
        }
        return gets;
    }
}
