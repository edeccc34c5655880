package dev.cairn.jmh.compare;

import dev.cairn.jmh.common.Spread;

/**
 * Cairn beside one peer on one workload. Times are in nanoseconds.
 *
 * @param ratio the peer's time over Cairn's, taken within each round
 */
public record Outcome(Workload workload, Peer peer, Spread cairnTime, Spread peerTime, Spread ratio) {
    private static final String LINE = "%-18s %-12s %-28s %-8s %-28s %s";

    public static final String HEADING =
            LINE.formatted("workload", "ns for each", "Cairn", "peer", "peer's time", "ratio");

    static Outcome of(Workload workload, Peer peer, double[] cairnRounds, double[] peerRounds) {
        return new Outcome(
                workload,
                peer,
                Spread.of(cairnRounds),
                Spread.of(peerRounds),
                Spread.ofRatios(peerRounds, cairnRounds));
    }

    /** A line of the table under {@link #HEADING}. */
    public String line() {
        return LINE.formatted(workload, workload.unit, cairnTime.show(0), peer, peerTime.show(0), ratio.show(1));
    }
}
