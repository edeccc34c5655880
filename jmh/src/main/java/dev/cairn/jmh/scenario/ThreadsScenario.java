package dev.cairn.jmh.scenario;

import dev.cairn.jmh.common.Spread;
import dev.cairn.jmh.common.Variant;
import dev.cairn.jmh.engines.CairnSnapshot;
import dev.cairn.jmh.engines.Contender;
import dev.cairn.table.TableOptions;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;

/** Do two threads that share a global reader slow each other? */
final class ThreadsScenario {
    private static final int WARM_UP_ROUNDS = 4;

    private ThreadsScenario() {}

    static void run(Job job) {
        job.load(TableOptions.defaults());
        try (Contender first = new CairnSnapshot(Path.of(job.store()), Variant.PLAIN);
                Contender second = new CairnSnapshot(Path.of(job.store()), Variant.PLAIN)) {
            double[] shared = new double[job.rounds()];
            double[] apart = new double[job.rounds()];
            for (int round = -WARM_UP_ROUNDS; round < job.rounds(); round++) {
                shared[Math.max(0, round)] = together(first, first, job.rows());
                apart[Math.max(0, round)] = together(first, second, job.rows());
            }
            Report.figure(
                    "a get, with one reader for both, ns",
                    "%s",
                    Spread.of(shared).show(0));
            Report.figure(
                    "a get, with a reader each, ns", "%s", Spread.of(apart).show(0));
            Report.figure(
                    "speed shared over speed apart",
                    "%s",
                    Spread.ofRatios(apart, shared).show(2));
        }
    }

    private static double together(Contender one, Contender other, int rows) {
        CompletableFuture<Double> second = CompletableFuture.supplyAsync(
                () -> new Gets(other, rows).time(rows / 4), task -> new Thread(task).start());
        return (new Gets(one, rows).time(rows / 4) + second.join()) / 2;
    }
}
