package dev.cairn.codec;

import java.util.List;

/**
 * A validated and encoded primary key. It comes from a table's {@code key} method and works with every reader, view and
 * projection of that table. Immutable, with equality by value. Only Cairn implements this interface.
 */
public interface Key {
    /** The bucket that holds this key's row. */
    int bucket();

    /** The key's fields, in key order. */
    List<Object> parts();
}
