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
    private int live;

    /** How many sources at the front of {@link #order} stand on the current key, or -1 before the first entry. */
    private int tied = -1;

    public MergingCursor(List<? extends KvCursor> sources, boolean reverse, boolean keepTombstones) {
        this.sources = sources.toArray(KvCursor[]::new);
        this.direction = reverse ? -1 : 1;
        this.keepTombstones = keepTombstones;
        this.order = new int[this.sources.length];
        this.keys = new Slice[this.sources.length];
    }

    @Override
    public boolean next() {
        while (true) {
            if (tied < 0) {
                live = order.length;
                tied = live;
                Arrays.setAll(order, i -> i);
            }
            int first = 1;
            for (int i = tied - 1; i >= 0; i--) {
                first = advance(i);
            }
            if (live == 0) {
                tied = 0;
                return false;
            }
            // A lone source that moved and is still strictly first needs no second look.
            boolean alone = tied == 1 && first < 0;
            tied = 1;
            while (!alone && tied < live && keys[order[tied]].compareTo(keys[order[0]]) == 0) {
                tied++;
            }
            if (keepTombstones || !isTombstone()) {
                return true;
            }
        }
    }

    /** Moves the source at a place on, and sinks it. Returns below zero if it stays strictly before the rest. */
    private int advance(int place) {
        int source = order[place];
        if (!sources[source].next()) {
            System.arraycopy(order, place + 1, order, place, --live - place);
            return 1;
        }
        Slice key = sources[source].key();
        if (keys[source] != key) {
            keys[source] = key;
        }
        int at = place;
        int comparison = -1;
        for (; at + 1 < live; at++) {
            int other = order[at + 1];
            comparison = direction * key.compareTo(keys[other]);
            if (comparison < 0 || (comparison == 0 && source < other)) {
                break;
            }
            order[at] = other;
        }
        order[at] = source;
        return at == place ? comparison : 1;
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
