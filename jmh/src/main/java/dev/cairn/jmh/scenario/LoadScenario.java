package dev.cairn.jmh.scenario;

import dev.cairn.Cairn;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.TableOptions;

/** Does a change set load unsorted rows that are several times its heap? */
final class LoadScenario {
    private LoadScenario() {}

    static void run(Job job) {
        try (ResidentMemory memory = new ResidentMemory()) {
            long start = System.nanoTime();
            job.load(TableOptions.defaults());
            double seconds = Report.secondsSince(start);
            Report.figure(
                    "generating, staging and committing",
                    "%.1f s, %,.0f ns a row",
                    seconds,
                    seconds * 1e9 / job.rows());
            memory.report();
        }
        Report.figure("stored", "%,.1f bytes a row", (double) job.storedBytes() / job.rows());
        try (GlobalReader reader = Cairn.read(job.store())) {
            job.checkRows(reader);
        }
    }
}
