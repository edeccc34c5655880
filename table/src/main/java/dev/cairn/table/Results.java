package dev.cairn.table;

import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * Items that are read as they are asked for, from one consistent state. For one thread. The caller closes it, which
 * reaching its end also does. Only Cairn implements this interface.
 */
public interface Results<T> extends Iterator<T>, AutoCloseable {
    /** The remaining items. Closing the stream closes this. */
    default Stream<T> stream() {
        return StreamSupport.stream(
                        Spliterators.spliteratorUnknownSize(this, Spliterator.ORDERED | Spliterator.NONNULL), false)
                .onClose(this::close);
    }

    /** Reads the remaining items, and closes this. */
    default List<T> toList() {
        try (Stream<T> items = stream()) {
            return items.toList();
        }
    }

    @Override
    void close();
}
