package dev.cairn.table;

/**
 * A writer's tables at one instant. Safe for any number of threads; the caller closes it. Only Cairn implements this
 * interface.
 */
public interface ConsistentRead extends Tables, AutoCloseable {
    @Override
    void close();
}
