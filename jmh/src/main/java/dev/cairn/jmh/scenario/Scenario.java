package dev.cairn.jmh.scenario;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** A job, its full size, and the limits that it must run within. */
public enum Scenario {
    MEMORY(20_000_000, 1, "256m"),
    LOAD(20_000_000, 1, "512m"),
    DIFF(2_000_000, 7, "1g"),
    HISTORY(1_000, 5_000, "1g"),
    CHURN(2_000_000, 500, "1g"),
    SWAP(2_000_000, 40, "1g"),
    TINY(20_000, 2_000, "1g");

    private static final int TINY_OPEN_FILES = 256;

    private final int fullRows;
    private final int fullRounds;
    private final String heap;

    Scenario(int fullRows, int fullRounds, String heap) {
        this.fullRows = fullRows;
        this.fullRounds = fullRounds;
        this.heap = heap;
    }

    public int fullRows() {
        return fullRows;
    }

    public int fullRounds() {
        return fullRounds;
    }

    /** Whether each round writes rows of its own, so that there must be no fewer rows than rounds. */
    public boolean dividesRows() {
        return this == SWAP || this == TINY;
    }

    /** Runs this in a new JVM, passes on the lines that it prints, and says whether it ended with all answers right. */
    public boolean fork(Path directory, int rows, int rounds, Consumer<String> lines)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        if (this == TINY) {
            // This lowers the hard limit too, up to which a JVM would raise its own.
            command.addAll(List.of("sh", "-c", "ulimit -n " + TINY_OPEN_FILES + " && exec \"$@\"", "sh"));
        }
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heap,
                "-XX:+ExitOnOutOfMemoryError",
                "-Djava.io.tmpdir=" + directory,
                "-cp",
                System.getProperty("java.class.path"),
                Scenario.class.getName(),
                name(),
                directory.toString(),
                Integer.toString(rows),
                Integer.toString(rounds)));
        Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
        Thread stop = new Thread(child::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(stop);
        try (BufferedReader output = child.inputReader()) {
            output.lines().forEach(lines);
            return child.waitFor() == 0;
        } finally {
            child.destroyForcibly();
            Runtime.getRuntime().removeShutdownHook(stop);
        }
    }

    /** The entry point of the JVM that {@link #fork} starts. */
    public static void main(String[] args) {
        Scenario scenario = valueOf(args[0]);
        Job job = new Job(Path.of(args[1]), Integer.parseInt(args[2]), Integer.parseInt(args[3]));
        Report.heading("%s: %,d rows, -Xmx%s", scenario, job.rows(), scenario.heap);
        long start = System.nanoTime();
        switch (scenario) {
            case MEMORY -> MemoryScenario.run(job);
            case LOAD -> LoadScenario.run(job);
            case DIFF -> DiffScenario.run(job);
            case HISTORY -> HistoryScenario.run(job);
            case CHURN -> ChurnScenario.run(job);
            case SWAP -> SwapScenario.run(job);
            case TINY -> TinyScenario.run(job);
        }
        Report.figure("all answers right, after", "%.1f s", Report.secondsSince(start));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
