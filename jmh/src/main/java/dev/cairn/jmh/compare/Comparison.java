package dev.cairn.jmh.compare;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Times workloads on Cairn and its peers, all in this JVM. In a round, each contender has one turn.
 *
 * @param turn how long a contender runs before the next one does
 */
public record Comparison(int rows, List<Peer> peers, int warmUpRounds, int rounds, Duration turn) {
    /** Builds the data in a directory, and tells a listener of each outcome as soon as it is known. */
    public List<Outcome> run(Path directory, List<Workload> workloads, Consumer<Outcome> listener)
            throws RunnerException {
        List<Outcome> outcomes = new ArrayList<>();
        try (Field field = Field.open(directory, rows, peers)) {
            for (Workload workload : workloads) {
                double[][] times = measure(workload, field.contenders().size());
                for (int i = 0; i < peers.size(); i++) {
                    Outcome outcome = Outcome.of(workload, peers.get(i), times[0], times[i + 1]);
                    listener.accept(outcome);
                    outcomes.add(outcome);
                }
            }
        }
        return outcomes;
    }

    /** Nanoseconds for the workload's unit, by contender and then by round. */
    private double[][] measure(Workload workload, int contenders) throws RunnerException {
        TimeValue time = TimeValue.milliseconds(turn.toMillis());
        Runner runner = new Runner(new OptionsBuilder()
                .include(Pattern.quote(Reads.class.getName() + "." + workload.method) + "$")
                .forks(0)
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .warmupIterations(warmUpRounds * contenders)
                .warmupTime(time)
                .measurementIterations(rounds * contenders)
                .measurementTime(time)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
        double[] turns = runner.runSingle().getBenchmarkResults().stream()
                .flatMap(result -> result.getIterationResults().stream())
                .mapToDouble(iteration -> iteration.getPrimaryResult().getScore() / workload.unitsPerCall(rows))
                .toArray();
        double[][] times = new double[contenders][rounds];
        for (int i = 0; i < turns.length; i++) {
            times[i % contenders][i / contenders] = turns[i];
        }
        return times;
    }
}
