package dev.cairn.table.internal.load;

import dev.cairn.kv.internal.Slice;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keys and payloads in arrival order, in one array, to be sorted once. For one thread. */
final class SortBuffer {
    /** A sort word is five bytes of key above three of entry number, which keeps equal keys in arrival order. */
    private static final int INDEX_BITS = 24;

    private static final int WORD_BYTES = 5;
    private static final int OVERHEAD = 16;

    private ByteBuffer arena = ByteBuffer.allocate(1024);
    private int[] offsets = new int[64];
    private int count;

    /** The entries by key. Made by the first {@link #find}, since most loads never read. */
    private @Nullable Map<ByteBuffer, List<Integer>> byKey;

    void add(byte[] key, int kind, byte[] payload) {
        int size = Short.BYTES + key.length + 1 + Integer.BYTES + payload.length;
        if (arena.remaining() < size) {
            arena = ByteBuffer.allocate(arena.position() + Math.max(size, Math.min(arena.position(), 32 << 20)))
                    .put(arena.flip());
        }
        if (count == offsets.length) {
            offsets = Arrays.copyOf(offsets, 2 * count);
        }
        offsets[count] = arena.position();
        arena.putShort((short) key.length)
                .put(key)
                .put((byte) kind)
                .putInt(payload.length)
                .put(payload);
        if (byKey != null) {
            index(byKey, count);
        }
        count++;
    }

    /** About how much heap this takes, sorting included. */
    long memory() {
        return arena.position() + (long) count * (byKey == null ? OVERHEAD : 12 * OVERHEAD);
    }

    boolean isEmpty() {
        return count == 0;
    }

    boolean isFull() {
        return count == 1 << INDEX_BITS;
    }

    /** Empties the buffer. Its array is kept only if it was the one that filled the budget. */
    void clear(boolean keepMemory) {
        arena = keepMemory ? arena.clear() : ByteBuffer.allocate(1024);
        offsets = keepMemory ? offsets : new int[64];
        count = 0;
        byKey = null;
    }

    Slice key(int entry, Slice into) {
        return into.set(arena.array(), offsets[entry] + Short.BYTES, arena.getShort(offsets[entry]));
    }

    /** An entry's edit as it is spilled: its kind, its payload's length and its payload. */
    Slice edit(int entry, Slice into) {
        int at = offsets[entry] + Short.BYTES + arena.getShort(offsets[entry]);
        return into.set(arena.array(), at, 1 + Integer.BYTES + arena.getInt(at + 1));
    }

    /** A key's entries, oldest first. */
    List<Integer> find(byte[] key) {
        if (byKey == null) {
            byKey = new HashMap<>();
            for (int entry = 0; entry < count; entry++) {
                index(byKey, entry);
            }
        }
        return byKey.getOrDefault(ByteBuffer.wrap(key), List.of());
    }

    private void index(Map<ByteBuffer, List<Integer>> map, int entry) {
        map.computeIfAbsent(ByteBuffer.wrap(key(entry, new Slice()).toArray()), unused -> new ArrayList<>(1))
                .add(entry);
    }

    /** The entry numbers in key order. Sorting primitive words a few key bytes at a time avoids a cache miss per comparison. */
    int[] sorted() {
        long[] words = new long[count];
        Arrays.setAll(words, entry -> entry);
        Deque<int[]> ties = new ArrayDeque<>();
        ties.push(new int[] {0, count, 0});
        while (!ties.isEmpty()) {
            int[] tie = ties.pop();
            if (!sort(words, tie[0], tie[1], tie[2])) {
                continue;
            }
            for (int start = tie[0], end; start < tie[1]; start = end) {
                end = start + 1;
                while (end < tie[1] && words[end] >> INDEX_BITS == words[start] >> INDEX_BITS) {
                    end++;
                }
                if (end - start > 1) {
                    ties.push(new int[] {start, end, tie[2] + WORD_BYTES});
                }
            }
        }
        return Arrays.stream(words).mapToInt(SortBuffer::entry).toArray();
    }

    private static int entry(long word) {
        return (int) word & ((1 << INDEX_BITS) - 1);
    }

    /** Sorts a range by the key bytes at a depth, and says whether any key goes on. No key is a prefix of another. */
    private boolean sort(long[] words, int from, int to, int depth) {
        boolean longer = false;
        Slice key = new Slice();
        for (int i = from; i < to; i++) {
            key(entry(words[i]), key);
            long word = 0;
            for (int at = depth; at < depth + WORD_BYTES; at++) {
                word = word << 8 | (at < key.length ? key.bytes[key.at + at] & 0xFF : 0);
            }
            words[i] = (word << INDEX_BITS | entry(words[i])) ^ Long.MIN_VALUE;
            longer |= key.length > depth + WORD_BYTES;
        }
        Arrays.sort(words, from, to);
        return longer;
    }
}
