package dev.cairn.table;

/** A writer's tables at one instant. Safe for any number of threads; the caller closes it. */
public interface ConsistentRead extends Tables, AutoCloseable {
    @Override
    void close();
}
