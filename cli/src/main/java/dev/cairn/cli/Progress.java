package dev.cairn.cli;

import java.io.PrintWriter;
import java.util.Locale;

/** A progress bar with rate and time left. It shows only on a terminal, and only for work that takes a while. */
final class Progress implements AutoCloseable {
    private static final int WIDTH = 24;
    private static final long REDRAW_NANOS = 200_000_000;

    private final PrintWriter err;
    private final String label;
    private final boolean visible = Boolean.getBoolean("cairn.terminal");
    private final long start = System.nanoTime();
    private long drawn = start;

    Progress(Terminal terminal, String label) {
        this.err = terminal.err();
        this.label = label;
    }

    void show(long rows, double fraction) {
        long now = System.nanoTime();
        if (visible && fraction > 0 && now - drawn > REDRAW_NANOS) {
            drawn = now;
            err.print("\r" + line(label, rows, Math.min(1, fraction), (now - start) / 1e9) + "\033[K");
            err.flush();
        }
    }

    static String line(String label, long rows, double fraction, double seconds) {
        int filled = (int) (fraction * WIDTH);
        long left = Math.round(seconds * (1 - fraction) / fraction);
        return String.format(
                Locale.ROOT,
                "%s [%s%s] %3.0f%%  %,.0f rows/s  %d:%02d left",
                label,
                "#".repeat(filled),
                " ".repeat(WIDTH - filled),
                fraction * 100,
                rows / seconds,
                left / 60,
                left % 60);
    }

    @Override
    public void close() {
        if (drawn != start) {
            err.print("\r\033[K");
            err.flush();
        }
    }
}
