package dev.cairn.kv.internal;

/** Entries in key order, for one thread. It starts before the first, and its slices are valid until it moves. */
public interface Entries extends AutoCloseable {
    boolean next();

    Slice key();

    Slice value();

    /** Whether this entry says that its key was deleted. */
    default boolean isTombstone() {
        return false;
    }

    @Override
    void close();
}
