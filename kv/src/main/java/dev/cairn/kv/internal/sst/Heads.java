package dev.cairn.kv.internal.sst;

import dev.cairn.kv.internal.Slice;

/** Searches sorted {@link Slice#head}s. */
final class Heads {
    private Heads() {}

    /** How many are less than one head. Random keys would mispredict every other branch, so there is none on the data. */
    static int countBelow(long[] sorted, long head) {
        int below = 0;
        for (int left = sorted.length; left > 0; left >>>= 1) {
            long other = sorted[below + (left >>> 1)];
            long difference = other - head;
            // All ones if other < head, even where the subtraction overflows.
            int less = (int) ((difference ^ ((other ^ head) & (difference ^ other))) >> (Long.SIZE - 1));
            below += less & (left - (left >>> 1));
        }
        return below;
    }
}
