package dev.cairn.table.internal.load;

import dev.cairn.kv.internal.KvCursor;
import dev.cairn.kv.internal.KvReader;
import dev.cairn.kv.internal.Slice;
import dev.cairn.table.internal.catalog.Edit;
import dev.cairn.table.internal.lineage.Stamper;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A shard's rows as a change set sees them: its staged edits over the version that it started from. */
public record StagedReader(Stage stage, Fold fold, KvReader base, long epoch) implements KvReader {
    @Override
    public boolean get(byte[] key, Slice value) {
        byte[] row = resolve(key, fold.live(base.get(key, value) ? value : null), stage.find(key));
        if (row != null) {
            value.copyFrom(new Slice().set(row));
        }
        return row != null;
    }

    private byte @Nullable [] resolve(byte[] key, byte @Nullable [] before, List<Edit> edits) {
        byte[] row = fold.apply(key, before, edits);
        if (row != null && !edits.isEmpty() && fold.table().lineage()) {
            boolean changed = fold.changes(key, before, row);
            // A stamper of its own, since ids are given out at the commit.
            new Stamper(epoch, 0).stamp(row, Fold.predecessor(before, edits, changed), changed);
        }
        return row;
    }

    @Override
    public KvCursor cursor(byte[] lower, byte[] upper, boolean reverse) {
        Stage.Merged merged = stage.open(lower, upper, reverse, base.cursor(lower, upper, reverse));
        return new KvCursor() {
            private final Slice value = new Slice();

            @Override
            public boolean next() {
                stage.checkOpen();
                while (merged.keys.next()) {
                    byte[] row = resolve(merged.keys.key().toArray(), fold.live(merged.stored()), merged.edits());
                    if (row != null) {
                        value.set(row);
                        return true;
                    }
                }
                return false;
            }

            @Override
            public void seek(byte[] key) {
                stage.checkOpen();
                merged.keys.seek(key);
            }

            @Override
            public Slice key() {
                return merged.keys.key();
            }

            @Override
            public Slice value() {
                return value;
            }

            @Override
            public void close() {
                merged.close();
            }
        };
    }
}
