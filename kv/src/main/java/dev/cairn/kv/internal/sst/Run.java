package dev.cairn.kv.internal.sst;

import dev.cairn.kv.internal.Slice;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A sorted run: files in key order whose key ranges do not overlap. */
public final class Run {
    /** A file's key range and count, and the way to the file, which may be opened only when it is first read. */
    public record Part(byte[] smallest, byte[] largest, long keys, Supplier<IndexedSst> file) {}

    final Part[] parts;
    final long keys;

    /** The {@link Slice#head}s of each file's smallest and largest keys, which settle most comparisons. */
    private final long[] smallest;

    private final long[] largest;

    public Run(List<Part> parts) {
        this.parts = parts.toArray(Part[]::new);
        this.keys = parts.stream().mapToLong(Part::keys).sum();
        this.smallest =
                parts.stream().mapToLong(part -> Slice.head(part.smallest)).toArray();
        this.largest =
                parts.stream().mapToLong(part -> Slice.head(part.largest)).toArray();
    }

    /** The index of the first file whose largest key is at or above {@code key}, or the number of files. */
    int ceiling(byte[] key) {
        long head = Slice.head(key);
        int low = Heads.countBelow(largest, head);
        if (low == parts.length || largest[low] != head) {
            return low;
        }
        int high = parts.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (Slice.compare(parts[middle].largest, key) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** The only file that can hold a key, if any. */
    @Nullable
    IndexedSst fileFor(byte[] key) {
        int index = ceiling(key);
        boolean inside = index < parts.length
                && (Slice.head(key) > smallest[index] || Slice.compare(key, parts[index].smallest) >= 0);
        return inside ? parts[index].file.get() : null;
    }
}
