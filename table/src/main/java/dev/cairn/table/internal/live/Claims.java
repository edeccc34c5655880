package dev.cairn.table.internal.live;

import dev.cairn.errors.ConflictException;
import dev.cairn.errors.CorruptionException;
import dev.cairn.errors.FencedException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.kv.internal.Resources;
import dev.cairn.snapshot.internal.Epochs;
import dev.cairn.snapshot.internal.FeatureNames;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.Epoch;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.RootOrBuilder;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.BucketRange;
import dev.cairn.table.Unpublished;
import dev.cairn.table.WriterOptions;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.format.ShardState;
import dev.cairn.table.internal.read.StoreContext;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Claims a writer's shards, and brings each database in line with the branch's head: as it is, or restored. */
final class Claims {
    private final StoreContext context;
    private final Repository repository;
    private final WriterDirectory directory;
    private final WriterOptions options;
    private final String branchId;

    /** A version, and the writer's shards of it by their numbers. */
    record Claimed(Version version, NavigableMap<Integer, LocalShard> shards) {}

    private record Grant(Version version, NavigableMap<Integer, Long> epochs) {}

    Claims(StoreContext context, WriterDirectory directory, WriterOptions options) {
        this.context = context;
        this.repository = context.repository();
        this.directory = directory;
        this.options = options;
        this.branchId = directory.state().getBranchId();
    }

    /** The first claim, over whatever an earlier process left in the directory. */
    Claimed open() {
        Root root = repository.root();
        Version head = head(root);
        List<BucketRange> wanted = chosen(head).stream()
                .map(index -> StoredVersion.range(head.getShards(index)))
                .toList();
        List<LocalShard> local = new ArrayList<>();
        Claimed claimed = Resources.orClose(local, () -> {
            for (ShardState state : directory.state().getShardsList()) {
                if (wanted.stream()
                        .anyMatch(range ->
                                range.first() < state.getEndBucket() && state.getFirstBucket() < range.end())) {
                    reopen(state, wanted.size()).ifPresent(local::add);
                }
            }
            settle(local, head);
            return claim(local, Set.of(), this::chosen);
        });
        local.stream().filter(shard -> !claimed.shards.containsValue(shard)).forEach(shard -> {
            shard.close();
            LocalFiles.delete(shard.path);
        });
        return claimed;
    }

    /**
     * Claims again, after a change that was made through the writer. The swap also settles that change if its outcome was
     * unknown. Shards that are not in the result are the caller's to close.
     */
    Claimed renew(List<LocalShard> shards) {
        return claim(shards, epochs(shards), head -> {
            List<BucketRange> layout =
                    head.getShardsList().stream().map(StoredVersion::range).toList();
            if (!options.shards().isEmpty() && !shards.stream().allMatch(shard -> layout.contains(shard.buckets))) {
                throw new FencedException(
                        "the branch no longer has this writer's shards; open it again with the new ones");
            }
            return options.shards().isEmpty()
                    ? chosen(head)
                    : shards.stream()
                            .map(shard -> layout.indexOf(shard.buckets))
                            .toList();
        });
    }

    static Set<Long> epochs(List<LocalShard> shards) {
        return shards.stream().map(shard -> shard.stamper().epoch()).collect(Collectors.toSet());
    }

    void release(Set<Long> epochs) {
        repository.update(root -> Epochs.removeIf(root, epoch -> epochs.contains(epoch.getNumber())));
    }

    private Version head(RootOrBuilder root) {
        Version head = repository.version(root, Roots.branch(root, branchId).getHead());
        FeatureNames.checkWritable("version " + head.getEntry().getNumber(), head.getFeatures());
        return head;
    }

    private List<Integer> chosen(Version head) {
        List<Integer> all = IntStream.range(0, head.getShardsCount()).boxed().toList();
        if (!all.containsAll(options.shards())) {
            throw new InvalidInputException("the branch has shards 0 to " + (all.size() - 1)
                    + ", and the writer asks for " + new TreeSet<>(options.shards()));
        }
        return options.shards().isEmpty()
                ? all
                : options.shards().stream().sorted().toList();
    }

    private Optional<LocalShard> reopen(ShardState state, int siblings) {
        try {
            return Optional.of(LocalShard.open(directory, state, siblings));
        } catch (CorruptionException e) {
            if (!(options.unpublished() instanceof Unpublished.Discard)) {
                throw e;
            }
            directory.discard(state);
            return Optional.empty();
        }
    }

    /** Deals with stranded writes as the options say. With nothing said they stay, and {@link #claim} refuses. */
    private void settle(List<LocalShard> local, Version head) {
        List<LocalShard> stranded =
                local.stream().filter(shard -> isStranded(shard, head)).toList();
        if (stranded.isEmpty() || options.unpublished() instanceof Unpublished.Refuse) {
            return;
        }
        if (options.unpublished() instanceof Unpublished.ToBranch branch) {
            Rescue.toBranch(context, directory, stranded, branch.name());
        }
        for (LocalShard shard : stranded) {
            shard.close();
            directory.discard(shard.state());
            local.remove(shard);
        }
    }

    /** Whether a shard has unpublished writes that cannot go on top of a version. */
    private boolean isStranded(LocalShard shard, Version head) {
        Catalog now = context.catalog(head.getTablesList());
        return shard.hasUnpublished()
                && (head.getShardsList().stream().noneMatch(shard::continues)
                        || context.catalog(directory.tables()).tables().stream().anyMatch(table -> {
                            TableDef current = now.find(table.id());
                            return current != null
                                    && !current.formats()
                                            .containsKey(table.current().id());
                        }));
    }

    private Claimed claim(List<LocalShard> local, Set<Long> standing, Function<Version, List<Integer>> choose) {
        Grant grant = repository.update(root -> register(root, local, standing, choose));
        Catalog catalog = context.catalog(grant.version.getTablesList());
        NavigableMap<Integer, LocalShard> shards = new TreeMap<>();
        List<AutoCloseable> undo = new ArrayList<>();
        if (local.stream().noneMatch(LocalShard::hasUnpublished)) {
            undo.add(() -> release(Set.copyOf(grant.epochs.values())));
        }
        return Resources.orClose(undo, () -> {
            Restore restore = new Restore(repository, directory, local);
            grant.epochs.forEach((index, epoch) -> {
                ShardEntry entry = grant.version.getShards(index);
                Snapshot snapshot = repository.snapshot(entry);
                // A table that a rollback brings back is in the snapshot, but no longer in the database.
                LocalShard shard = local.stream()
                        .filter(found -> found.continues(entry)
                                && (found.hasUnpublished()
                                        || catalog.tables().stream()
                                                .allMatch(table ->
                                                        found.db.tables().contains(table.id())
                                                                || Snapshots.part(snapshot, table.id())
                                                                                .getRunsCount()
                                                                        == 0)))
                        .findFirst()
                        .orElse(null);
                if (shard == null) {
                    shard = restore.run(entry, catalog, grant.epochs.size());
                    undo.add(shard);
                }
                shard.begin(epoch, entry, snapshot);
                shards.put(index, shard);
            });
            // Before the first write, so that whatever the WAL holds has an epoch that the state file knows.
            directory.save(grant.version, List.copyOf(shards.values()));
            return new Claimed(grant.version, shards);
        });
    }

    private Grant register(
            Root.Builder root, List<LocalShard> local, Set<Long> standing, Function<Version, List<Integer>> choose) {
        standing.forEach(epoch -> Epochs.standing(root, epoch));
        Version head = head(root);
        for (LocalShard shard : local) {
            if (isStranded(shard, head)) {
                throw new ConflictException(
                        directory.path + " holds unpublished writes to " + shard.buckets
                                + ", but that shard has been replaced since version "
                                + directory.state().getVersion()
                                + ". Open the writer with Unpublished.ToBranch to publish them to a new branch, or with Unpublished.Discard");
            }
        }
        String owner = directory.state().getOwner();
        NavigableMap<Integer, Long> epochs = new TreeMap<>();
        for (int index : choose.apply(head)) {
            ShardEntry shard = head.getShards(index);
            Epochs.removeIf(
                    root,
                    claim -> claim.getOwner().equals(owner)
                            && claim.getFirstBucket() < shard.getEndBucket()
                            && shard.getFirstBucket() < claim.getEndBucket());
            Epochs.clear(
                    root,
                    branchId,
                    shard.getFirstBucket(),
                    shard.getEndBucket(),
                    Set.of(),
                    standing.isEmpty() && options.takeOver());
            epochs.put(
                    index,
                    Epochs.add(
                                    root,
                                    Epoch.newBuilder()
                                            .setBranchId(branchId)
                                            .setFirstBucket(shard.getFirstBucket())
                                            .setEndBucket(shard.getEndBucket())
                                            .addBases(head.getEntry().getNumber())
                                            .setOwner(owner)
                                            .setDescription(Epochs.describeProcess() + ", in " + directory.path))
                            .getNumber());
        }
        return new Grant(head, epochs);
    }
}
