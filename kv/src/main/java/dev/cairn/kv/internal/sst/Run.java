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

    public Run(List<Part> parts) {
        this.parts = parts.toArray(Part[]::new);
        this.keys = parts.stream().mapToLong(Part::keys).sum();
    }

    /** The index of the first file whose largest key is at or above {@code key}, or the number of files. */
    int ceiling(byte[] key) {
        int low = 0;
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
        return index == parts.length || Slice.compare(key, parts[index].smallest) < 0 ? null : parts[index].file.get();
    }
}
