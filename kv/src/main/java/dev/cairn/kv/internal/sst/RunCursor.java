package dev.cairn.kv.internal.sst;

import static java.util.Objects.requireNonNull;

import dev.cairn.kv.internal.Gate;
import dev.cairn.kv.internal.KvCursor;
import dev.cairn.kv.internal.Slice;
import org.jspecify.annotations.Nullable;

/**
 * Each key's newest entry in one run, tombstones included. It works on a copy of one block at a time, and so is inside
 * the gate only while it loads one.
 */
final class RunCursor implements KvCursor {
    private final Run run;
    private final Gate gate;
    private final byte[] lower;
    private final byte[] upper;
    private final boolean reverse;
    private final Block block = new Block();
    private final Slice buffer = new Slice();

    /** For files that hold older entries of a key too: the entry that was given last. */
    private final Slice heldKey = new Slice();

    private final Slice heldValue = new Slice();
    private boolean holding;

    private byte @Nullable [] target;
    private @Nullable IndexedSst file;
    private int part;
    private int blockNumber;
    private int entry;

    /** Whether the whole block lies within the bounds, so that its keys need no comparing. */
    private boolean blockInBounds;

    private boolean tombstone;

    RunCursor(Run run, Gate gate, byte[] lower, byte[] upper, boolean reverse) {
        this.run = run;
        this.gate = gate;
        this.lower = lower;
        this.upper = upper;
        this.reverse = reverse;
        this.target = reverse ? upper : lower;
    }

    @Override
    public void seek(byte[] key) {
        target = key;
        holding = false;
    }

    @Override
    public boolean next() {
        try {
            while (step()) {
                IndexedSst current = requireNonNull(file);
                tombstone = current.sst.isTombstone(block.kind());
                if (current.uniqueKeys) {
                    holding = false;
                    return true;
                }
                if (!holding || block.key.compareTo(heldKey) != 0) {
                    hold(current);
                    return true;
                }
            }
            return false;
        } catch (IndexOutOfBoundsException | InternalError e) {
            throw requireNonNull(file).sst.file.unreadable(e);
        }
    }

    /** Going forward a key's newest entry comes first. In reverse it comes last, so the hash index is asked for it. */
    private void hold(IndexedSst current) {
        heldKey.copyFrom(block.key);
        holding = true;
        if (reverse) {
            byte[] key = heldKey.toArray();
            tombstone = gate.call(() -> current.get(HashIndex.hash(key, 0, key.length), key, heldValue))
                    != IndexedSst.FOUND;
        }
    }

    /** Reads the next entry of any age. */
    private boolean step() {
        while (target != null || entry < 0 || entry >= block.count) {
            if (!move()) {
                return false;
            }
        }
        block.read(entry);
        if (!blockInBounds && !inBounds(block.key)) {
            return false;
        }
        entry += reverse ? -1 : 1;
        return true;
    }

    private boolean inBounds(Slice key) {
        return reverse ? key.compareTo(lower) >= 0 : key.compareTo(upper) < 0;
    }

    /** Loads the block of the pending seek, or else the next block. A failure leaves the same move to be made again. */
    private boolean move() {
        int token = gate.enter();
        try {
            byte[] key = target;
            if (key != null) {
                boolean found = position(key);
                target = null;
                return found;
            }
            if (file == null) {
                return false;
            }
            int number = blockNumber + (reverse ? -1 : 1);
            if (number >= 0 && number < file.sst.index().count) {
                load(part, number);
                return true;
            }
            return enter(part + (reverse ? -1 : 1));
        } finally {
            gate.exit(token);
        }
    }

    private boolean position(byte[] key) {
        int index = run.ceiling(key);
        if (index == run.parts.length || Slice.compare(key, run.parts[index].smallest()) <= 0) {
            return enter(reverse ? index - 1 : index);
        }
        load(index, run.parts[index].file().get().sst.index().blockFor(key));
        entry = block.lowerBound(key) - (reverse ? 1 : 0);
        return true;
    }

    /** Starts on a file at its near end, unless it lies outside the bounds, in which case it is not even opened. */
    private boolean enter(int index) {
        if (index < 0
                || index >= run.parts.length
                || !inBounds(new Slice().set(reverse ? run.parts[index].largest() : run.parts[index].smallest()))) {
            file = null;
            entry = -1;
            return false;
        }
        load(index, reverse ? run.parts[index].file().get().sst.index().count - 1 : 0);
        return true;
    }

    private void load(int index, int number) {
        IndexedSst opened = run.parts[index].file().get();
        try {
            opened.load(number, buffer, block);
            block.read(reverse ? 0 : block.count - 1);
        } catch (IndexOutOfBoundsException | InternalError e) {
            throw opened.sst.file.unreadable(e);
        }
        file = opened;
        part = index;
        blockNumber = number;
        blockInBounds = inBounds(block.key);
        entry = reverse ? block.count - 1 : 0;
    }

    @Override
    public Slice key() {
        return block.key;
    }

    @Override
    public Slice value() {
        return holding && reverse ? heldValue : block.value;
    }

    @Override
    public boolean isTombstone() {
        return tombstone;
    }

    @Override
    public void close() {}
}
