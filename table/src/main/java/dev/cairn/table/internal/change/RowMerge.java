package dev.cairn.table.internal.change;

import dev.cairn.codec.internal.Trailer;
import dev.cairn.table.BucketRange;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.MergeResult;
import dev.cairn.table.OnConflict;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.diff.Candidates;
import dev.cairn.table.internal.diff.Comparison;
import dev.cairn.table.internal.load.RunBuilder;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.SortedLookup;
import dev.cairn.table.internal.read.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Merges rows three ways, and keeps count of what it applies and of the conflicts. For one thread. */
final class RowMerge {
    private static final int LISTED_CONFLICTS = 1000;

    /** Positions among the versions compared. The bases follow. */
    private static final int SOURCE = 0;

    private static final int FIRST_BASE = 1;

    final List<MergeResult.Conflict> conflicts = new ArrayList<>();
    long conflictCount;

    private final OpenVersion target;
    private final List<OpenVersion> others = new ArrayList<>();
    private final int targetSide;
    private final OnConflict onConflict;
    private final long stamp;
    private final long now;

    RowMerge(OpenVersion target, OpenVersion source, List<OpenVersion> bases, OnConflict onConflict, long stamp) {
        this.target = target;
        others.add(source);
        others.addAll(bases);
        this.targetSide = others.size();
        this.onConflict = onConflict;
        this.stamp = stamp;
        this.now = target.context().epochSecond();
    }

    /**
     * Whether the source's rows take the place of all that the target stores for a table. That is so when the source brought back
     * a table or a schema by a rollback: the target has no changes of its own then, and what it stores is stale.
     */
    boolean replaces(TableDef table) {
        TableDef ours = target.catalog().find(table.id());
        return ours == null || Narrowing.find(table, ours).isPresent();
    }

    /** Gives {@code out} what must be written to one of the target's shards. {@code table} is the merged definition. */
    ChangeCounts merge(TableDef table, BucketRange shard, RunBuilder.Output out) {
        if (others.get(SOURCE).find(table) == null) {
            return ChangeCounts.NONE;
        }
        Comparison rows = new Comparison(
                table,
                Stream.concat(others.stream(), Stream.of(target))
                        .map(version ->
                                Objects.requireNonNullElse(version.catalog().find(table.id()), table))
                        .toList());
        TableState ours = target.find(table);
        boolean whole = replaces(table);
        ChangeCounts counts = ChangeCounts.NONE;
        try (Candidates candidates = new Candidates(table, others, shard, whole || !rows.bytesDecide(), now);
                SortedLookup lookup = ours == null ? null : new SortedLookup(ours, shard, 0, Long.MAX_VALUE, now)) {
            while (candidates.next()) {
                byte[] key = candidates.key();
                byte[] theirs = candidates.row(SOURCE);
                byte[] mine = lookup == null ? null : lookup.find(key);
                if (rows.equal(key, SOURCE, theirs, targetSide, mine)) {
                    if (theirs != null && mine != null) {
                        boolean theirLife = table.expires() && takesLife(rows, candidates, theirs, mine);
                        if (whole || theirLife) {
                            out.add(key, unchanged(table, theirs, mine, theirLife));
                        }
                    }
                } else if (takes(rows, candidates, theirs, mine)) {
                    if (theirs != null && table.lineage()) {
                        restamp(theirs, mine, candidates.row(FIRST_BASE));
                    }
                    out.add(key, theirs);
                    counts = counts.plus(new ChangeCounts(
                            mine == null ? 1 : 0, mine != null && theirs != null ? 1 : 0, theirs == null ? 1 : 0));
                }
            }
        }
        return counts;
    }

    /**
     * Writing an equal row again is no change, but the life that it gave the row must not be lost. Only if both sides did so
     * does the longer win: a row that the source left alone comes here or not as its files happen to lie.
     */
    private boolean takesLife(Comparison rows, Candidates candidates, byte[] theirs, byte[] mine) {
        return expiry(theirs) != expiry(mine)
                && !livesAsInBases(rows, candidates, SOURCE, theirs)
                && (livesAsInBases(rows, candidates, targetSide, mine) || expiry(theirs) > expiry(mine));
    }

    private boolean livesAsInBases(Comparison rows, Candidates candidates, int side, byte[] row) {
        return isAsInBases(rows, candidates, side, row)
                && IntStream.range(FIRST_BASE, targetSide)
                        .allMatch(base -> expiry(Objects.requireNonNull(candidates.row(base))) == expiry(row));
    }

    private static long expiry(byte[] row) {
        return Trailer.expiry(row, row.length);
    }

    /** The source's form of a row that is equal on both sides, with the target's lineage. */
    private static byte[] unchanged(TableDef table, byte[] theirs, byte[] mine, boolean theirLife) {
        if (table.expires() && !theirLife) {
            Trailer.setExpiry(theirs, expiry(mine));
        }
        if (table.lineage()) {
            Trailer.copyLineage(mine, theirs);
        }
        return theirs;
    }

    /** Whether the source's row replaces the target's, from which it differs. */
    private boolean takes(Comparison rows, Candidates candidates, byte @Nullable [] theirs, byte @Nullable [] mine) {
        byte[] key = candidates.key();
        if (isAsInBases(rows, candidates, SOURCE, theirs)) {
            return false;
        }
        if (isAsInBases(rows, candidates, targetSide, mine)) {
            return true;
        }
        if (conflictCount++ < LISTED_CONFLICTS) {
            conflicts.add(new MergeResult.Conflict(
                    rows.table().name(),
                    rows.table().keys().wrap(key),
                    rows.row(FIRST_BASE, key, candidates.row(FIRST_BASE)),
                    rows.row(SOURCE, key, theirs == null ? null : theirs.clone()),
                    rows.row(targetSide, key, mine)));
        }
        return onConflict == OnConflict.SOURCE;
    }

    private boolean isAsInBases(Comparison rows, Candidates candidates, int side, byte @Nullable [] row) {
        return IntStream.range(FIRST_BASE, targetSide)
                .allMatch(base -> rows.equal(candidates.key(), base, candidates.row(base), side, row));
    }

    /** The target's row keeps its id, unless the source deleted the base's row and inserted another. */
    private void restamp(byte[] theirs, byte @Nullable [] mine, byte @Nullable [] base) {
        if (mine != null && (base == null || Trailer.sameId(base, theirs) || !Trailer.sameId(base, mine))) {
            Trailer.copyLineage(mine, theirs);
        }
        Trailer.setUpdated(theirs, stamp);
    }
}
