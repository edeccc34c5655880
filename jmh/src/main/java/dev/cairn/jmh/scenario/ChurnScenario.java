package dev.cairn.jmh.scenario;

import dev.cairn.jmh.common.Order;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.RawCodec;
import dev.cairn.jmh.common.Spread;
import dev.cairn.jmh.common.Variant;
import dev.cairn.jmh.common.WrongAnswer;
import dev.cairn.table.Batch;
import dev.cairn.table.CommitResult;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.TableOptions;
import java.util.SplittableRandom;

/** How many bytes do small publishes upload for each byte that they change? */
final class ChurnScenario {
    private static final int UPDATES = 1_000;

    private ChurnScenario() {}

    static void run(Job job) {
        job.load(TableOptions.defaults());
        // Nothing is cleaned up, so the store grows by all that is uploaded, metadata too.
        long loaded = job.storedBytes();
        int[] revisions = new int[job.rows()];
        double[] millis = new double[job.rounds()];
        RawCodec codec = new RawCodec(Variant.PLAIN);
        SplittableRandom random = new SplittableRandom(1);
        long changed = 0;
        long dataFiles;
        try (StoreWriter writer = job.openWriter()) {
            Table<Order> orders = writer.table(Orders.TABLE, Order.class);
            for (int revision = 1; revision <= job.rounds(); revision++) {
                Batch batch = writer.batch();
                for (int row : random.ints(0, job.rows())
                        .distinct()
                        .limit(Math.min(UPDATES, job.rows()))
                        .toArray()) {
                    Order order = Orders.row(row, revision);
                    batch.put(orders, order);
                    revisions[row] = revision;
                    changed += codec.key(row).length + codec.value(order).length;
                }
                WrongAnswer.unlessEqual("whether a batch applied", true, batch.apply());
                long start = System.nanoTime();
                WrongAnswer.unlessEqual(
                        "a publish",
                        CommitResult.Outcome.CREATED,
                        writer.publish().outcome());
                millis[revision - 1] = Report.millisSince(start);
            }
            dataFiles = writer.metrics().storage().uploadedBytes();
        }
        long uploaded = job.storedBytes() - loaded;
        Report.figure("publishes", "%,d, of %,d updates each", job.rounds(), Math.min(UPDATES, job.rows()));
        Report.figure("a publish, ms", "%s", Spread.of(millis).show(1));
        Report.figure("changed: encoded keys and values", "%,d bytes", changed);
        Report.figure("uploaded: all that the store grew by", "%,d bytes", uploaded);
        Report.figure("of that, SST files and hash indexes", "%,d bytes", dataFiles);
        Report.figure("uploaded over changed", "%.2f", (double) uploaded / changed);
        job.checkPublished(row -> revisions[row]);
    }
}
