package dev.cairn.table.internal.change;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.ConflictException;
import dev.cairn.kv.internal.Resources;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.BranchState;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.table.BucketRange;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.MergeResult;
import dev.cairn.table.OnConflict;
import dev.cairn.table.Ref;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.Refs;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.StampMaps;
import dev.cairn.table.internal.load.Delta;
import dev.cairn.table.internal.read.OpenVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Merges a version into a branch: nothing to do, a fast-forward, or a new version with two parents. */
public final class Merge {
    private final Target target;
    private final Repository repository;
    private final Ref source;
    private final OnConflict onConflict;

    public Merge(Target target, Ref source, OnConflict onConflict) {
        this.target = target;
        this.repository = target.repository();
        this.source = source;
        this.onConflict = requireNonNull(onConflict);
    }

    public MergeResult run() {
        return target.earlier()
                .map(earlier -> plain(
                        MergeResult.Outcome.MERGED,
                        earlier.version(),
                        earlier.counts().orElse(ChangeCounts.NONE)))
                .orElseGet(() -> target.run(own -> {
                    try (Upload upload = new Upload(target.context(), this::versions)) {
                        return merge(upload.ticket().bases(), upload, own);
                    }
                }));
    }

    public MergeResult preview() {
        return merge(versions(repository.root()), null, Set.of());
    }

    /** The target's head, the source, and then their merge bases. */
    private List<Long> versions(Root root) {
        long head = target.head(root);
        long from = Refs.resolve(repository, root, source);
        return Stream.concat(Stream.of(head, from), repository.log().mergeBases(root, head, from).stream())
                .toList();
    }

    /** With no upload, this is a preview. */
    private MergeResult merge(List<Long> numbers, @Nullable Upload upload, Set<Long> own) {
        long head = numbers.get(0);
        if (numbers.get(2).equals(numbers.get(1))) {
            return plain(MergeResult.Outcome.UP_TO_DATE, head, ChangeCounts.NONE);
        }
        List<OpenVersion> versions = new ArrayList<>();
        try {
            Root root = repository.root();
            numbers.forEach(number ->
                    versions.add(target.context().open(repository.version(root, number), OpenVersion.Mode.FIXED)));
            boolean forward = numbers.get(2) == head;
            List<OpenVersion> bases = versions.subList(2, versions.size());
            Catalog tables =
                    forward ? versions.get(1).catalog() : TableMerge.merge(versions.get(0), versions.get(1), bases);
            RowMerge rows = new RowMerge(
                    versions.get(0),
                    versions.get(1),
                    bases,
                    onConflict,
                    upload == null ? 0 : upload.stamper().stamp());
            Deltas deltas = new Deltas();
            ChangeCounts counts = mergeRows(rows, tables, versions.get(0), forward ? null : upload, deltas);
            boolean refused = rows.conflictCount > 0 && onConflict == OnConflict.FAIL;
            if (upload != null && refused) {
                throw new ConflictException("cannot merge: both sides changed " + rows.conflictCount
                        + (rows.conflictCount == 1 ? " row" : " rows") + ", first key "
                        + rows.conflicts.get(0).key() + " of table '"
                        + rows.conflicts.get(0).table() + "'");
            }
            long version = upload == null
                    ? head
                    : forward ? fastForward(head, numbers.get(1), own) : commit(upload, versions, tables, deltas, own);
            return new MergeResult(
                    refused
                            ? MergeResult.Outcome.CONFLICTS
                            : forward ? MergeResult.Outcome.FAST_FORWARD : MergeResult.Outcome.MERGED,
                    version,
                    counts,
                    rows.conflictCount,
                    List.copyOf(rows.conflicts));
        } finally {
            Resources.closeAll(versions);
        }
    }

    /** With no upload, the rows are only counted. */
    private static ChangeCounts mergeRows(
            RowMerge rows, Catalog tables, OpenVersion head, @Nullable Upload upload, Deltas deltas) {
        ChangeCounts total = ChangeCounts.NONE;
        for (TableDef table : tables.tables()) {
            for (Snapshot snapshot : head.snapshots()) {
                BucketRange shard = StoredVersion.range(snapshot);
                if (upload == null) {
                    total = total.plus(rows.merge(table, shard, (key, value) -> {}));
                } else {
                    ChangeCounts[] counts = {ChangeCounts.NONE};
                    List<SortedRun> runs = upload.runs().build(table, out -> counts[0] = rows.merge(table, shard, out));
                    boolean stale = rows.replaces(table)
                            && Snapshots.part(snapshot, table.id()).getRunsCount() > 0;
                    deltas.add(shard, table, new Delta(runs, stale, counts[0]));
                }
            }
        }
        return total.plus(deltas.counts());
    }

    private long fastForward(long head, long to, Set<Long> own) {
        return repository.update(root -> {
            BranchState branch = target.commit().expecting(head).check(root);
            target.clear(root, target.allBuckets(), own);
            Roots.replaceBranch(
                    root,
                    branch.toBuilder().setHead(Roots.checkRetained(root, to)).build());
            return to;
        });
    }

    private long commit(Upload upload, List<OpenVersion> versions, Catalog tables, Deltas deltas, Set<Long> own) {
        return target.commit()
                .expecting(versions.get(0).number())
                .run(repository, (root, head) -> {
                    NextVersion next = new NextVersion(target.context(), root, head);
                    if (!tables.sameAs(next.catalog())) {
                        // The source's schema may be one that was rolled back, and narrower than what a writer here is
                        // writing.
                        target.clear(root, target.allBuckets(), own);
                    }
                    next.catalog(tables);
                    next.mergedFrom(versions.get(1).number());
                    StampMaps.join(next.stamps(), versions.get(1).manifest().getStamps());
                    deltas.commit(next, upload, target, root, own);
                    return next.build("branch-merge");
                })
                .entry()
                .getNumber();
    }

    private static MergeResult plain(MergeResult.Outcome outcome, long version, ChangeCounts counts) {
        return new MergeResult(outcome, version, counts, 0, List.of());
    }
}
