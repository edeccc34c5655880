package dev.cairn.table;

/** How a change set's rows meet a table's. Immutable. */
public enum WriteMode {
    /** The staged rows become the whole table. */
    REPLACE,
    /** The staged rows are added, and a key that exists fails the commit. */
    APPEND,
    /** Puts, updates and deletes apply in order. */
    MERGE
}
