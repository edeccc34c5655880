package dev.cairn.kv.internal.sst;

import dev.cairn.errors.CairnException;
import dev.cairn.kv.internal.Gate;
import dev.cairn.kv.internal.KvCursor;
import dev.cairn.kv.internal.KvReader;
import dev.cairn.kv.internal.MergingCursor;
import dev.cairn.kv.internal.Slice;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Sorted runs, newest first, read as one: the first run that holds a key wins. */
public final class RunSet implements KvReader {
    /** How many probes a multi-get keeps in flight, which is about what a core can have outstanding. */
    private static final int WINDOW = 32;

    /** Putting this many keys in {@link SmallRuns} costs about what the table saves one get. */
    private static final int KEYS_A_GET = 16;

    private final Run[] runs;
    private final Gate gate;
    private final int[] small;
    private final AtomicBoolean warmed = new AtomicBoolean();

    /** Counts down to {@link #warm}, so that a few gets never pay for it. Threads may race on this. */
    private int getsUntilWarm;
    /** Its fields are final, so threads may race on this too. */
    private SmallRuns smallRuns = SmallRuns.NONE;

    /** The runs' files must stay open until {@code gate} is closed. */
    public RunSet(List<Run> runs, Gate gate) {
        this.runs = runs.toArray(Run[]::new);
        this.gate = gate;
        this.small = SmallRuns.choose(this.runs);
        this.getsUntilWarm = small.length == 0 ? 0 : 64 + SmallRuns.keys(this.runs, small) / KEYS_A_GET;
    }

    /** Prepares now what a busy reader would come to by itself. It changes no result. */
    public void warm() {
        if (small.length > 0 && !warmed.getAndSet(true)) {
            try {
                smallRuns = gate.call(() -> SmallRuns.of(runs, small));
            } catch (CairnException e) {
                // Every run is then probed, and the gets that need the unreadable part report it.
                System.getLogger(RunSet.class.getName()).log(Level.DEBUG, "cannot index the small runs", e);
            }
        }
    }

    private SmallRuns smallRuns(int gets) {
        int left = getsUntilWarm;
        if (left > 0) {
            getsUntilWarm = left - gets;
            if (left <= gets) {
                warm();
            }
        }
        return smallRuns;
    }

    @Override
    public boolean get(byte[] key, Slice value) {
        long hash = HashIndex.hash(key, 0, key.length);
        SmallRuns filter = smallRuns(1);
        int holders = filter.holders(hash);
        int token = gate.enter();
        try {
            for (int run = 0; run < runs.length; run++) {
                IndexedSst file = filter.rulesOut(run, holders) ? null : runs[run].fileFor(key);
                int result = file == null ? IndexedSst.ABSENT : file.get(hash, key, value);
                if (result != IndexedSst.ABSENT) {
                    return result == IndexedSst.FOUND;
                }
            }
            return false;
        } finally {
            gate.exit(token);
        }
    }

    @Override
    public void multiGet(byte[][] keys, Found found) {
        Probes probes = new Probes(keys, found, smallRuns(keys.length));
        int token = gate.enter();
        try {
            for (int start = 0; start < keys.length; start += WINDOW) {
                probes.start(start, Math.min(WINDOW, keys.length - start));
                for (int i = 0; i < runs.length && probes.count > 0; i++) {
                    probes.resolve(runs[i], i);
                }
            }
        } finally {
            gate.exit(token);
        }
    }

    /** The keys of one window that no run has answered yet. */
    private static final class Probes {
        private final byte[][] keys;
        private final Found found;
        private final SmallRuns filter;
        private final int[] indexes = new int[WINDOW];
        private final long[] hashes = new long[WINDOW];
        private final int[] holders = new int[WINDOW];
        private final Prefetch prefetch = new Prefetch(WINDOW);
        private final @Nullable IndexedSst[] files = new IndexedSst[WINDOW];
        private final Slice value = new Slice();
        private int count;

        Probes(byte[][] keys, Found found, SmallRuns filter) {
            this.keys = keys;
            this.found = found;
            this.filter = filter;
        }

        void start(int first, int size) {
            count = size;
            for (int i = 0; i < count; i++) {
                indexes[i] = first + i;
                hashes[i] = HashIndex.hash(keys[first + i], 0, keys[first + i].length);
            }
            for (int i = 0; i < count; i++) {
                holders[i] = filter.holders(hashes[i]);
            }
        }

        /** Each step is taken for all the keys before the next, so that its cache misses overlap. */
        void resolve(Run run, int position) {
            for (int i = 0; i < count; i++) {
                files[i] = filter.rulesOut(position, holders[i]) ? null : run.fileFor(keys[indexes[i]]);
            }
            for (int i = 0; i < count; i++) {
                IndexedSst file = files[i];
                if (file != null) {
                    file.prefetchSlot(hashes[i], prefetch);
                }
            }
            prefetch.load(1);
            for (int i = 0; i < count; i++) {
                IndexedSst file = files[i];
                if (file != null) {
                    file.prefetchEntry(hashes[i], prefetch);
                }
            }
            prefetch.load(Prefetch.MOST_LINES);
            int left = 0;
            for (int i = 0; i < count; i++) {
                IndexedSst file = files[i];
                int result = file == null ? IndexedSst.ABSENT : file.get(hashes[i], keys[indexes[i]], value);
                if (result == IndexedSst.FOUND) {
                    found.accept(indexes[i], value);
                } else if (result == IndexedSst.ABSENT) {
                    indexes[left] = indexes[i];
                    holders[left] = holders[i];
                    hashes[left++] = hashes[i];
                }
            }
            count = left;
        }
    }

    @Override
    public KvCursor cursor(byte[] lower, byte[] upper, boolean reverse) {
        return merge(lower, upper, reverse, false);
    }

    /** Each key's newest entry, tombstones included. */
    public KvCursor entries(byte[] lower, byte[] upper) {
        return merge(lower, upper, false, true);
    }

    private KvCursor merge(byte[] lower, byte[] upper, boolean reverse, boolean keepTombstones) {
        List<RunCursor> cursors = new ArrayList<>(runs.length);
        for (Run run : runs) {
            cursors.add(new RunCursor(run, gate, lower, upper, reverse));
        }
        return new MergingCursor(cursors, reverse, keepTombstones);
    }
}
