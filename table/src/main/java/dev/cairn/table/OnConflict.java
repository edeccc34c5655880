package dev.cairn.table;

/** What a merge does with a row that both sides changed, each in another way. Immutable. */
public enum OnConflict {
    /** The merge throws, and changes nothing. */
    FAIL,
    /** The row of the version that is merged in wins, or its deletion. */
    SOURCE,
    /** The row of the branch that is merged into wins, or its deletion. */
    TARGET
}
