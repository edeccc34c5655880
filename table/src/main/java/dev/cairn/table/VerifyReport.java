package dev.cairn.table;

import java.util.List;

/** What a verification read, and what it found damaged. Immutable. */
public record VerifyReport(long versions, long files, long bytes, List<Problem> problems) {
    public VerifyReport {
        problems = List.copyOf(problems);
    }

    /** A damaged file, and the retained versions that use it. Immutable. */
    public record Problem(String file, String message, List<Long> versions) {
        public Problem {
            versions = List.copyOf(versions);
        }
    }
}
