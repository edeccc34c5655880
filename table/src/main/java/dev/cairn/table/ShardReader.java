package dev.cairn.table;

/**
 * Reads one shard snapshot, with no native code. Safe for any number of threads. Whoever opened it closes it. Only
 * Cairn implements this interface.
 */
public interface ShardReader extends Tables, AutoCloseable {
    /** The snapshot that this reads. */
    ShardSnapshot snapshot();

    @Override
    void close();
}
