package dev.cairn.table;

/** What a merge does with a row that both sides changed, each in another way. */
public enum OnConflict {
    FAIL,
    SOURCE,
    TARGET
}
