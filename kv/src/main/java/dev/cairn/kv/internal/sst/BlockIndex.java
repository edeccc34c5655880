package dev.cairn.kv.internal.sst;

import java.nio.ByteBuffer;

/**
 * An SST file's own index, searched where it is mapped. Each entry is a key at or above all of a block's keys, and that
 * block's position and length.
 */
final class BlockIndex {
    /** The high bits of the count are flags. */
    private static final int COUNT_MASK = (1 << 28) - 1;

    final int count;

    /** The number of entries in the file, as its properties give it. */
    final long entries;

    private final ByteBuffer bytes;
    private final int restartsAt;
    private final int keyTrailer;

    record Handle(long position, int length) {}

    BlockIndex(ByteBuffer bytes, boolean userKeys, long entries) {
        this.bytes = bytes;
        this.entries = entries;
        this.count = bytes.getInt(bytes.limit() - 4) & COUNT_MASK;
        this.restartsAt = bytes.limit() - 4 - 4 * count;
        this.keyTrailer = userKeys ? 0 : Block.KEY_TRAILER;
    }

    /** Stands on an entry's key length, past the length of its shared prefix, which is zero. */
    private Varints entry(int block) {
        return new Varints(bytes, bytes.getInt(restartsAt + 4 * block) + 1);
    }

    Handle handle(int block) {
        Varints entry = entry(block);
        int keyLength = entry.nextInt();
        entry.at += keyLength;
        return new Handle(entry.nextLong(), entry.nextInt());
    }

    /** The first block that can hold an entry at or above a key, or {@link #count}. */
    int blockFor(byte[] key) {
        int low = 0;
        int high = count;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (isBelow(middle, key)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private boolean isBelow(int block, byte[] key) {
        Varints entry = entry(block);
        int length = entry.nextInt() - keyTrailer;
        for (int i = 0; i < Math.min(length, key.length); i++) {
            int difference = (bytes.get(entry.at + i) & 0xFF) - (key[i] & 0xFF);
            if (difference != 0) {
                return difference < 0;
            }
        }
        return length < key.length;
    }

    /** The last block that starts at or before a position in the file. */
    int blockAt(long position) {
        int low = 0;
        int high = count - 1;
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (handle(middle).position <= position) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }
}
