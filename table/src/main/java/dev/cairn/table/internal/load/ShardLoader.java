package dev.cairn.table.internal.load;

import dev.cairn.codec.internal.KeyCodec;
import dev.cairn.codec.internal.Trailer;
import dev.cairn.errors.StorageException;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.table.BucketRange;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.WriteMode;
import dev.cairn.table.internal.catalog.Edit;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.Stamper;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.SortedLookup;
import dev.cairn.table.internal.read.TableState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Applies one shard's staged edits to the rows that it had, and builds the run of what really differs. For one thread. */
public final class ShardLoader {
    private final Stage stage;
    private final Fold fold;
    private final TableDef table;
    private final BucketRange buckets;
    private final @Nullable TableState base;
    private final long baseKeys;
    private final Stamper stamper;
    private long inserted;
    private long updated;
    private long deleted;
    private long written;

    private ShardLoader(Stage stage, Fold fold, OpenVersion version, Snapshot shard, Stamper stamper) {
        this.stage = stage;
        this.fold = fold;
        this.table = fold.table();
        this.buckets = StoredVersion.range(shard);
        this.baseKeys = Snapshots.keys(Snapshots.part(shard, table.id()).getRunsList());
        this.base = baseKeys == 0 ? null : version.find(table);
        this.stamper = stamper;
    }

    /** {@code shard} is one of the snapshots of {@code base}. */
    public static Delta load(
            Stage stage, Fold fold, OpenVersion base, Snapshot shard, Stamper stamper, RunBuilder builder) {
        return new ShardLoader(stage, fold, base, shard, stamper).load(builder);
    }

    private Delta load(RunBuilder builder) {
        long staged = stage.count(buckets);
        boolean replacing = fold.mode() == WriteMode.REPLACE && base != null;
        if (replacing) {
            // A first pass that writes nothing finds out whether the difference or the whole is less to store.
            pass(false, null);
        }
        if (replacing ? written == 0 : staged == 0) {
            return Delta.NONE;
        }
        boolean whole = replacing && 2 * written > staged;
        List<SortedRun> runs = builder.build(table, out -> pass(whole, out));
        return new Delta(runs, whole, new ChangeCounts(inserted, updated, deleted));
    }

    private void pass(boolean whole, RunBuilder.@Nullable Output out) {
        inserted = 0;
        updated = 0;
        deleted = 0;
        written = 0;
        byte[] lower = KeyCodec.bucketStart(buckets.first());
        byte[] upper = KeyCodec.bucketStart(buckets.end());
        long staged = stage.count(buckets);
        // A replace must see every stored row, since it deletes those that are not staged.
        boolean scans = fold.mode() == WriteMode.REPLACE;
        long applied = 0;
        try (SortedLookup lookup = base == null || scans
                        ? null
                        : new SortedLookup(
                                base, buckets, staged, baseKeys, fold.now().getEpochSecond());
                Stage.Merged merged = stage.open(
                        lower,
                        upper,
                        false,
                        base != null && scans ? base.reader(lower).cursor(lower, upper, false) : null)) {
            while (merged.keys.next()) {
                byte[] key = merged.keys.key().toArray();
                List<Edit> edits = merged.edits();
                applied += edits.size();
                apply(key, lookup != null ? lookup.find(key) : fold.live(merged.stored()), edits, whole, out);
            }
        }
        if (applied != staged) {
            throw new StorageException(staged + " changes were staged for " + table + " in " + buckets + ", but "
                    + applied + " were read back");
        }
    }

    private void apply(
            byte[] key, byte @Nullable [] before, List<Edit> edits, boolean whole, RunBuilder.@Nullable Output out) {
        byte[] after = fold.apply(key, before, edits);
        boolean changed = fold.changes(key, before, after);
        if (changed) {
            inserted += before == null ? 1 : 0;
            deleted += after == null ? 1 : 0;
            updated += before != null && after != null ? 1 : 0;
        }
        // Writing an equal row again is no change, but it does give the row its time to live anew.
        boolean differs = changed
                || (before != null
                        && after != null
                        && table.expires()
                        && Trailer.expiry(before, before.length) != Trailer.expiry(after, after.length));
        written += differs ? 1 : 0;
        if (out != null && (whole ? after != null : differs)) {
            if (after != null && table.lineage()) {
                stamper.stamp(after, Fold.predecessor(before, edits, changed), changed);
            }
            out.add(key, after);
        }
    }
}
