package dev.cairn.jmh.scenario;

import dev.cairn.Cairn;
import dev.cairn.codec.Column;
import dev.cairn.codec.Row;
import dev.cairn.jmh.common.Order;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Spread;
import dev.cairn.jmh.common.WrongAnswer;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.snapshot.internal.format.StampMap;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.snapshot.internal.objects.Envelope;
import dev.cairn.snapshot.internal.objects.ObjectName;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.Ref;
import dev.cairn.table.Store;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import dev.cairn.table.View;
import dev.cairn.table.WriteMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.DoubleStream;

/**
 * Does a commit cost more after thousands of versions? Each commit is a change set on a lineage table, which has an epoch of
 * its own and so adds a run to the stamp map. A live writer's publishes would all share one run.
 */
final class HistoryScenario {
    /** The commits around a young store's tenth. */
    private static final int FIRST_TIMED = 5;

    private static final int LAST_TIMED = 15;
    private static final int MOST_YOUNG_STORES = 5;

    private HistoryScenario() {}

    static void run(Job job) {
        try (Line aged = new Line(job)) {
            while (aged.version < job.rounds()) {
                aged.commit();
            }
            DoubleStream.Builder youngTimes = DoubleStream.builder();
            DoubleStream.Builder agedTimes = DoubleStream.builder();
            for (int i = 0; i < Math.min(MOST_YOUNG_STORES, job.rounds()); i++) {
                try (Line young = new Line(new Job(job.directory().resolve("young-" + i), job.rows(), LAST_TIMED))) {
                    while (young.version + 1 < FIRST_TIMED) {
                        young.commit();
                    }
                    while (young.version < LAST_TIMED) {
                        youngTimes.add(young.commit());
                        agedTimes.add(aged.commit());
                    }
                    young.check();
                }
            }
            Spread early = Spread.of(youngTimes.build().toArray());
            Spread late = Spread.of(agedTimes.build().toArray());
            Report.figure("commits " + FIRST_TIMED + " to " + LAST_TIMED + ", ms", "%s", early.show(2));
            Report.figure("commits " + (job.rounds() + 1) + " to " + aged.version + ", ms", "%s", late.show(2));
            Report.figure("late over early", "%.2f", late.median() / early.median());
            aged.check();
        }
        reportManifests(job);
    }

    private static void reportManifests(Job job) {
        int runBytes = 0;
        int sideFiles = 0;
        for (Path manifest : job.objects(ObjectName.VERSIONS)) {
            byte[] bytes = LocalFiles.io("read " + manifest, () -> Files.readAllBytes(manifest));
            StampMap stamps = Envelope.VERSION
                    .unwrap(manifest.toString(), bytes, Version.parser())
                    .getStamps();
            runBytes =
                    Math.max(runBytes, stamps.toBuilder().clearFiles().build().getSerializedSize());
            sideFiles = Math.max(sideFiles, stamps.getFilesCount());
        }
        int budget = StoreOptions.defaults().stampBudget();
        Report.figure("largest version manifest", "%,d bytes", job.largestObject(ObjectName.VERSIONS));
        Report.figure("most stamps in a manifest", "%,d bytes, of a budget of %,d", runBytes, budget);
        Report.figure("most side files named by a manifest", "%d", sideFiles);
        Report.figure("largest snapshot manifest", "%,d bytes", job.largestObject(ObjectName.SNAPSHOTS));
        if (runBytes > budget) {
            throw new WrongAnswer("the bytes of stamps in a manifest", "at most " + budget, runBytes);
        }
    }

    /** A store in which each version after the first updates one row. */
    private static final class Line implements AutoCloseable {
        private final Job job;
        private final Store store;
        private final int[] updatedIn;
        private int version = 1;

        Line(Job job) {
            this.job = job;
            job.load(TableOptions.defaults().lineage(true));
            store = Cairn.store(job.store());
            updatedIn = new int[job.rows()];
        }

        /** Makes the next version, and gives the milliseconds from the start of its change set to the end. */
        double commit() {
            int row = Orders.scattered(++version, job.rows());
            updatedIn[row] = version;
            long start = System.nanoTime();
            try (ChangeSet changes = store.begin()) {
                changes.stage(Orders.TABLE, Order.class, WriteMode.MERGE).put(Orders.row(row, version));
                WrongAnswer.unlessEqual(
                        "the new version", version, changes.commit().version());
            }
            return Report.millisSince(start);
        }

        void check() {
            job.checkPublished(row -> updatedIn[row]);
            try (View view = store.view(Ref.MAIN)) {
                TableReader<Row> lineage =
                        view.table(Orders.TABLE).project(Column.CREATED_VERSION, Column.UPDATED_VERSION);
                for (int row = 0; row < job.rows(); row++) {
                    Row found = lineage.get(Orders.key(lineage, row)).orElseThrow();
                    WrongAnswer.unlessEqual("a row's created version", 1, found.getLong(Column.CREATED_VERSION));
                    WrongAnswer.unlessEqual(
                            "a row's updated version",
                            Math.max(1, updatedIn[row]),
                            found.getLong(Column.UPDATED_VERSION));
                }
            }
        }

        @Override
        public void close() {
            store.close();
        }
    }
}
