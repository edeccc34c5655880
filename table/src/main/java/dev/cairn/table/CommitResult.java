package dev.cairn.table;

import java.util.Optional;

/**
 * How a commit ended. Immutable.
 *
 * @param version the version that was created, or else the branch's head
 * @param counts the rows changed, where that is known exactly
 */
public record CommitResult(Outcome outcome, long version, Optional<ChangeCounts> counts) {
    /** Whether there is a new version. Immutable. */
    public enum Outcome {
        CREATED,
        UNCHANGED
    }
}
