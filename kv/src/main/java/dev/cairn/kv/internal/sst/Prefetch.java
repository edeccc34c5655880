package dev.cairn.kv.internal.sst;

import java.nio.ByteBuffer;

/**
 * Brings mapped bytes into the processor's cache. Java has no prefetch instruction, so this loads them, in loops short
 * enough for the processor to have many of the loads under way at once. For one thread.
 */
final class Prefetch {
    static final int MOST_LINES = 3;

    private static final int LINE = 64;

    private final ByteBuffer[] segments;
    private final int[] offsets;
    private int count;

    @SuppressWarnings("UnusedVariable") // Keeping the sum is what stops the compiler from dropping the loads.
    private int loaded;

    Prefetch(int capacity) {
        segments = new ByteBuffer[capacity];
        offsets = new int[capacity];
    }

    /** A position that is too near the file's end, or outside it, is ignored. */
    void add(MappedFile file, long position) {
        if (position >= 0 && position + MOST_LINES * LINE < file.length) {
            segments[count] = file.segment(position);
            offsets[count++] = MappedFile.offset(position);
        }
    }

    /** Loads so many cache lines from each position, and forgets the positions. */
    void load(int lines) {
        int sum = 0;
        for (int step = 0; step < lines * LINE; step += LINE) {
            for (int i = 0; i < count; i++) {
                sum += segments[i].get(offsets[i] + step);
            }
        }
        loaded = sum;
        count = 0;
    }
}
