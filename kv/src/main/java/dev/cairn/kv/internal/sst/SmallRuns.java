package dev.cairn.kv.internal.sst;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;

/**
 * One table in memory that tells which of a set's small runs may hold a key, so that a get pays one cache miss for them
 * all rather than one for each. It is filled from the tags in their hash indexes, and reads no row.
 */
final class SmallRuns {
    /** Rules nothing out. */
    static final SmallRuns NONE = new SmallRuns(new byte[1], new int[0]);

    /** A table has four to eight bytes a key, and so at most 2 MiB. */
    private static final int MOST_KEYS = 1 << 19;

    /** For each tag, the bits of the runs that have it. */
    private final byte[] holders;
    /** Each run's bit, or zero for one that is always probed. Past eight small runs, bits are shared. */
    private final int[] bits;

    private SmallRuns(byte[] holders, int[] bits) {
        this.holders = holders;
        this.bits = bits;
    }

    /** The positions of the smallest runs that fit, or none if a table would not pay. The oldest is where most gets end. */
    static int[] choose(Run[] runs) {
        int[] bySize = IntStream.range(0, runs.length - 1)
                .boxed()
                .sorted(Comparator.comparingLong(run -> runs[run].keys))
                .mapToInt(Integer::intValue)
                .toArray();
        int count = 0;
        for (long keys = 0; count < bySize.length && keys + runs[bySize[count]].keys <= MOST_KEYS; count++) {
            keys += runs[bySize[count]].keys;
        }
        return Arrays.copyOf(bySize, count < 2 ? 0 : count);
    }

    static int keys(Run[] runs, int[] chosen) {
        return (int) Arrays.stream(chosen).mapToLong(run -> runs[run].keys).sum();
    }

    /** Reads the chosen runs' indexes. The caller is inside their gate. */
    static SmallRuns of(Run[] runs, int[] chosen) {
        byte[] holders = new byte[Integer.highestOneBit(8 * Math.max(1, keys(runs, chosen)) - 1)];
        int[] bits = new int[runs.length];
        for (int i = 0; i < chosen.length; i++) {
            int bit = 1 << (i % Byte.SIZE);
            bits[chosen[i]] = bit;
            for (Run.Part part : runs[chosen[i]].parts) {
                part.file().get().forEachTag(tag -> {
                    int at = tag & (holders.length - 1);
                    holders[at] = (byte) (holders[at] | bit);
                });
            }
        }
        return new SmallRuns(holders, bits);
    }

    /** What {@link #rulesOut} needs to know about a key. */
    int holders(long hash) {
        return holders[(int) hash & (holders.length - 1)];
    }

    boolean rulesOut(int run, int holdersOfKey) {
        return run < bits.length && (bits[run] & ~holdersOfKey) != 0;
    }
}
