package dev.cairn.kv.internal;

/** Entries within bounds, in one direction, that can be repositioned. */
public interface KvCursor extends Entries {
    /**
     * Makes the next entry the first at or above {@code key} or, in reverse, the last below it. The key must lie within
     * the cursor's bounds, either end included.
     */
    void seek(byte[] key);
}
