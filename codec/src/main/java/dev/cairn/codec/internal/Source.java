package dev.cairn.codec.internal;

import java.util.Objects;

/** A position in a range of bytes. Reading past the range throws {@link IndexOutOfBoundsException}. */
final class Source {
    final byte[] bytes;
    private final int end;
    private int at;

    Source(byte[] bytes, int at, int end) {
        Objects.checkFromToIndex(at, end, bytes.length);
        this.bytes = bytes;
        this.at = at;
        this.end = end;
    }

    /** Steps over {@code count} bytes, and returns where they start. */
    int take(int count) {
        int start = Objects.checkFromIndexSize(at, count, end);
        at += count;
        return start;
    }

    int next() {
        return bytes[take(1)] & 0xFF;
    }

    /** A count of bytes or of items. Each takes a byte at least, so no count exceeds what is left. */
    int count() {
        int value = 0;
        for (int shift = 0; ; shift += 7) {
            Objects.checkIndex(shift, Integer.SIZE);
            int b = next();
            value |= (b & 0x7F) << shift;
            if (b < 0x80) {
                return Objects.checkIndex(value, end - at + 1);
            }
        }
    }

    boolean hasMore() {
        return at < end;
    }
}
