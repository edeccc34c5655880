package dev.cairn.kv.internal.sst;

import java.nio.ByteBuffer;
import java.util.Objects;

/** Reads RocksDB's variable-length integers, one after another. */
final class Varints {
    private final ByteBuffer bytes;
    int at;

    Varints(ByteBuffer bytes, int at) {
        this.bytes = bytes;
        this.at = at;
    }

    long nextLong() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte b = bytes.get(at++);
            value |= (long) (b & 0x7F) << Objects.checkIndex(shift, Long.SIZE);
            if (b >= 0) {
                return value;
            }
        }
    }

    int nextInt() {
        return (int) Objects.checkIndex(nextLong(), Integer.MAX_VALUE);
    }
}
