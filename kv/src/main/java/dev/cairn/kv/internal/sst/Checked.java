package dev.cairn.kv.internal.sst;

/** Which parts of a file have passed their checksum. Threads race harmlessly: a lost mark means one more check. */
final class Checked {
    private final long[] bits;

    Checked(long parts) {
        bits = new long[(int) (parts >>> 6) + 1];
    }

    boolean has(long part) {
        return (bits[(int) (part >>> 6)] & 1L << part) != 0;
    }

    void add(long part) {
        bits[(int) (part >>> 6)] |= 1L << part;
    }
}
