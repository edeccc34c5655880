package dev.cairn.table.internal.change;

import dev.cairn.errors.ConflictException;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.snapshot.internal.format.TableRuns;
import dev.cairn.table.BucketRange;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.CommitResult;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.read.OpenVersion;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Rescale and compact: the same rows, streamed into one new run for each table and shard. */
public final class Reshape {
    private Reshape() {}

    public static CommitResult rescale(Target target, int shards) {
        List<BucketRange> layout = Roots.emptyShards(target.repository().buckets(), shards).stream()
                .map(StoredVersion::range)
                .toList();
        return run(target, "rescale", unused -> layout, (snapshot, tables) -> false);
    }

    public static CommitResult compact(Target target) {
        return run(target, "compact", layout -> layout, Reshape::isLoose);
    }

    private static boolean isLoose(Snapshot snapshot, Catalog tables) {
        return snapshot.getCheckpointList().stream()
                        .anyMatch(file -> file.hasFile() && file.getLocalName().endsWith(".sst"))
                || snapshot.getPartsList().stream()
                        .filter(part -> part.getRunsCount() > 0)
                        .anyMatch(part -> {
                            TableDef table = tables.find(part.getTable());
                            return table == null || !isCompact(table, part.getRunsList());
                        });
    }

    private static boolean isCompact(TableDef table, List<SortedRun> runs) {
        return runs.size() == 1 && !table.expires() && Snapshots.ssts(runs).allMatch(file -> file.getTombstones() == 0);
    }

    private static CommitResult run(
            Target target,
            String mode,
            UnaryOperator<List<BucketRange>> layouts,
            BiPredicate<Snapshot, Catalog> rewrite) {
        return target.earlier()
                .orElseGet(() -> target.run(own -> {
                    try (Upload upload = new Upload(target.context(), root -> List.of(target.head(root)));
                            OpenVersion base = upload.openBase(0)) {
                        List<BucketRange> layout = layouts.apply(base.snapshots().stream()
                                .map(StoredVersion::range)
                                .toList());
                        Map<BucketRange, List<TableRuns>> built = new HashMap<>();
                        List<BucketRange> changing = layout.stream()
                                .filter(range -> base.snapshots().stream()
                                        .noneMatch(snapshot ->
                                                StoredVersion.range(snapshot).equals(range)
                                                        && !rewrite.test(snapshot, base.catalog())))
                                .toList();
                        // Tried on a copy first, so that a claim in the way is found before the work rather than after.
                        Root.Builder trial = target.repository().root().toBuilder();
                        changing.forEach(range -> target.clear(trial, range, own));
                        changing.forEach(range -> built.put(
                                range,
                                base.catalog().tables().stream()
                                        .map(table -> rebuild(upload, base, table, range))
                                        .toList()));
                        return Target.result(target.commit().run(target.repository(), (root, head) -> {
                            upload.ticket().redeem(root);
                            changing.forEach(range -> target.clear(root, range, own));
                            return built.isEmpty()
                                    ? null
                                    : draft(
                                                    target,
                                                    upload,
                                                    base,
                                                    new NextVersion(target.context(), root, head),
                                                    layout,
                                                    built)
                                            .build(mode);
                        }));
                    }
                }));
    }

    private static TableRuns rebuild(Upload upload, OpenVersion base, TableDef table, BucketRange range) {
        List<Snapshot> sources = base.snapshots().stream()
                .filter(snapshot -> overlaps(snapshot, range))
                .toList();
        // Shards share no key, so their runs can be merged in any order as long as each shard's own order holds.
        List<SortedRun> runs = sources.stream()
                .flatMap(snapshot -> Snapshots.part(snapshot, table.id()).getRunsList().stream())
                .toList();
        TableRuns.Builder part = TableRuns.newBuilder()
                .setTable(table.id())
                .setRevision(upload.stamper().stamp());
        boolean reusable = StoredVersion.range(sources.get(0)).equals(range)
                && isCompact(table, runs)
                && Snapshots.isBuilt(runs.get(0));
        return part.addAllRuns(runs.isEmpty() || reusable ? runs : upload.runs().merge(table, runs, range, true))
                .build();
    }

    private static boolean overlaps(Snapshot snapshot, BucketRange range) {
        return snapshot.getFirstBucket() < range.end() && range.first() < snapshot.getEndBucket();
    }

    private static NextVersion draft(
            Target target,
            Upload upload,
            OpenVersion base,
            NextVersion next,
            List<BucketRange> layout,
            Map<BucketRange, List<TableRuns>> built) {
        Map<BucketRange, ShardEntry> found =
                next.shards().stream().collect(Collectors.toMap(StoredVersion::range, shard -> shard));
        for (ShardEntry shard : base.manifest().getShardsList()) {
            BucketRange range = StoredVersion.range(shard);
            ShardEntry now = found.get(range);
            if (now == null || (!now.equals(shard) && (built.containsKey(range) || !layout.contains(range)))) {
                throw new ConflictException("the shard of " + range + " has changed: expected version " + base.number()
                        + ", found version " + next.head().getEntry().getNumber());
            }
        }
        if (built.size() == layout.size()) {
            next.catalog().tables().stream()
                    .filter(table -> table.sameAs(base.catalog().find(table.id())))
                    .forEach(table -> next.rowCount(
                            table,
                            built.values().stream()
                                    .flatMap(List::stream)
                                    .filter(part -> part.getTable() == table.id())
                                    .mapToLong(part -> Snapshots.keys(part.getRunsList()))
                                    .sum()));
        }
        next.shards().clear();
        for (BucketRange range : layout) {
            ShardEntry old = found.getOrDefault(
                    range,
                    ShardEntry.newBuilder()
                            .setFirstBucket(range.first())
                            .setEndBucket(range.end())
                            .build());
            List<TableRuns> parts = built.get(range);
            next.shards()
                    .add(
                            parts == null
                                    ? old
                                    : upload.store(
                                            next,
                                            upload.snapshot(
                                                    next, target.repository().snapshot(old), parts)));
        }
        next.counts(ChangeCounts.NONE);
        return next;
    }
}
