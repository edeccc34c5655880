package dev.cairn.jmh.scenario;

import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.kv.internal.Resources;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Samples this process's anonymous resident memory: the heap and all native allocations, but no mapped file. */
final class ResidentMemory implements AutoCloseable {
    private static final Path STATUS = Path.of("/proc/self/status");
    private static final Pattern ANONYMOUS = Pattern.compile("RssAnon:\\s*(\\d+) kB");
    private static final int PERIOD_MILLIS = 50;

    private final List<Long> samples = new ArrayList<>();
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Resources.daemons("sampler"));
    private final Future<?> sampling = timer.scheduleAtFixedRate(this::sample, 0, PERIOD_MILLIS, TimeUnit.MILLISECONDS);

    private synchronized void sample() {
        Matcher found = ANONYMOUS.matcher(LocalFiles.io("read " + STATUS, () -> Files.readString(STATUS)));
        if (!found.find()) {
            throw new IllegalStateException(STATUS + " has no RssAnon");
        }
        samples.add(Long.parseLong(found.group(1)) * 1024);
    }

    /** Prints each quarter of the time so far, and the peak. */
    synchronized void report() {
        if (sampling.isDone() || samples.size() < 4) {
            Report.figure("RssAnon", "not measured: that takes Linux, and a run of %d ms", 4 * PERIOD_MILLIS);
            return;
        }
        for (int quarter = 0; quarter < 4; quarter++) {
            LongSummaryStatistics bytes =
                    samples.subList(samples.size() * quarter / 4, samples.size() * (quarter + 1) / 4).stream()
                            .collect(Collectors.summarizingLong(Long::longValue));
            Report.figure(
                    "RssAnon, quarter " + (quarter + 1),
                    "mean %,.0f MB, most %,.0f MB",
                    bytes.getAverage() / 1e6,
                    bytes.getMax() / 1e6);
        }
        Report.figure("RssAnon, peak", "%,.0f MB", Collections.max(samples) / 1e6);
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
