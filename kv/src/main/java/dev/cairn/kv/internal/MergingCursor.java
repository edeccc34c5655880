package dev.cairn.kv.internal;

import java.util.Arrays;
import java.util.List;

/** Merges cursors whose keys are each unique. Where several hold a key, the earliest in the list wins. */
public final class MergingCursor implements KvCursor {
    private final KvCursor[] sources;
    private final int direction;
    private final boolean keepTombstones;

    /** The sources that have an entry, sorted by key and then by rank. Runs are few, so this beats a heap. */
    private final int[] order;

    private final Slice[] keys;

    /** Each source's first sixteen key bytes as two {@link Slice#head}s, which settle most comparisons. */
    private final long[] heads;

    private int live;

    /** How many sources at the front of {@link #order} stand on the current key, or -1 before the first entry. */
    private int tied = -1;

    public MergingCursor(List<? extends KvCursor> sources, boolean reverse, boolean keepTombstones) {
        this.sources = sources.toArray(KvCursor[]::new);
        this.direction = reverse ? -1 : 1;
        this.keepTombstones = keepTombstones;
        this.order = new int[this.sources.length];
        this.keys = new Slice[this.sources.length];
        this.heads = new long[2 * this.sources.length];
    }

    @Override
    public boolean next() {
        do {
            // Mostly one source moves, stays strictly first, and needs no second look.
            if (tied != 1 ? !advanceTied() : !advance(0) && !countTied()) {
                return false;
            }
        } while (!keepTombstones && isTombstone());
        return true;
    }

    private boolean advanceTied() {
        if (tied < 0) {
            live = order.length;
            tied = live;
            Arrays.setAll(order, i -> i);
        }
        for (int i = tied - 1; i >= 0; i--) {
            advance(i);
        }
        return countTied();
    }

    /** Says whether any source has an entry. */
    private boolean countTied() {
        tied = Math.min(1, live);
        while (tied < live && compare(order[tied], order[0]) == 0) {
            tied++;
        }
        return live > 0;
    }

    private int compare(int a, int b) {
        long x = heads[2 * a];
        long y = heads[2 * b];
        if (x == y) {
            x = heads[2 * a + 1];
            y = heads[2 * b + 1];
        }
        return x == y ? keys[a].compareTo(keys[b]) : x < y ? -1 : 1;
    }

    /** Moves the source at a place on, and sinks it. Says whether it stays strictly before the rest. */
    private boolean advance(int place) {
        int source = order[place];
        if (!sources[source].next()) {
            System.arraycopy(order, place + 1, order, place, --live - place);
            return false;
        }
        Slice key = sources[source].key();
        if (keys[source] != key) {
            keys[source] = key;
        }
        heads[2 * source] = Slice.head(key.bytes, key.at, key.length);
        heads[2 * source + 1] = Slice.head(key.bytes, key.at + Long.BYTES, key.length - Long.BYTES);
        int at = place;
        int comparison = -1;
        for (; at + 1 < live; at++) {
            int other = order[at + 1];
            comparison = direction * compare(source, other);
            if (comparison < 0 || (comparison == 0 && source < other)) {
                break;
            }
            order[at] = other;
        }
        order[at] = source;
        return at == place && comparison < 0;
    }

    @Override
    public void seek(byte[] key) {
        for (KvCursor source : sources) {
            source.seek(key);
        }
        tied = -1;
    }

    @Override
    public Slice key() {
        return keys[order[0]];
    }

    @Override
    public Slice value() {
        return sources[order[0]].value();
    }

    /** How many sources hold the current key. */
    public int holders() {
        return tied;
    }

    /** One of the sources that hold the current key, counting from the winner at 0. */
    public KvCursor holder(int rank) {
        return sources[order[rank]];
    }

    @Override
    public boolean isTombstone() {
        return sources[order[0]].isTombstone();
    }

    @Override
    public void close() {
        Resources.closeAll(Arrays.asList(sources));
    }
}
