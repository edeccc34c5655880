package dev.cairn.codec.internal;

import java.util.Arrays;
import java.util.function.LongUnaryOperator;

/** A stored key and value for a decoder to read. Mutable, so that one instance serves every row of a scan. */
public final class RowBytes {
    private static final byte[] NONE = {};

    byte[] key = NONE;
    int keyAt;
    int keyLength;
    byte[] value = NONE;
    int at;
    int length;
    LongUnaryOperator versions = stamp -> 0;

    public RowBytes key(byte[] bytes, int start, int count) {
        // Storing a reference costs a garbage collector's barrier, and mostly the array is the same.
        if (key != bytes) {
            key = bytes;
        }
        keyAt = start;
        keyLength = count;
        return this;
    }

    public RowBytes value(byte[] bytes, int start, int count) {
        if (value != bytes) {
            value = bytes;
        }
        at = start;
        length = count;
        return this;
    }

    /** Sets the map from lineage stamps to version numbers, which gives 0 for a stamp that is not published. */
    public RowBytes versions(LongUnaryOperator map) {
        versions = map;
        return this;
    }

    public static RowBytes of(byte[] key, byte[] value) {
        return new RowBytes().key(key, 0, key.length).value(value, 0, value.length);
    }

    RowBytes copy() {
        return of(Arrays.copyOfRange(key, keyAt, keyAt + keyLength), Arrays.copyOfRange(value, at, at + length))
                .versions(versions);
    }
}
