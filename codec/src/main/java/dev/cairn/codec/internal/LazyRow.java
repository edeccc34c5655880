package dev.cairn.codec.internal;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A row that holds its stored bytes, and decodes a field each time it is asked for. */
final class LazyRow extends AbstractRow {
    private final String table;
    private final List<String> names;
    private final List<FieldReader> readers;
    private final RowBytes bytes;

    LazyRow(String table, List<String> names, List<FieldReader> readers, RowBytes bytes) {
        this.table = table;
        this.names = names;
        this.readers = readers;
        this.bytes = bytes;
    }

    @Override
    public List<String> names() {
        return names;
    }

    @Override
    public @Nullable Object get(int index) {
        return RowDecoder.read(table, readers.get(index), bytes);
    }
}
