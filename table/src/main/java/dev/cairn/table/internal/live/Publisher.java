package dev.cairn.table.internal.live;

import static java.util.Objects.requireNonNull;

import dev.cairn.codec.internal.Trailer;
import dev.cairn.errors.CairnException;
import dev.cairn.errors.FencedException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.StorageException;
import dev.cairn.errors.VersionExpiredException;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.kv.internal.Resources;
import dev.cairn.kv.internal.Scratch;
import dev.cairn.snapshot.internal.Commit;
import dev.cairn.snapshot.internal.Epochs;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.CommitResult;
import dev.cairn.table.ShardSnapshot;
import dev.cairn.table.WriterMetrics;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.Evolution;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.change.ClaimHolder;
import dev.cairn.table.internal.change.NextVersion;
import dev.cairn.table.internal.change.ShardCommit;
import dev.cairn.table.internal.change.Target;
import dev.cairn.table.internal.read.StoreContext;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.function.Function;

/** All that a writer does to the store: snapshots, commits and schema changes, one at a time under the publish lock. */
final class Publisher implements ClaimHolder {
    final LongAdder uploadedBytes = new LongAdder();

    private final StoreContext context;
    private final Repository repository;
    private final Engine engine;
    private final WriterDirectory directory;
    private final Claims claims;
    private final ReentrantLock lock = new ReentrantLock();

    /** Shards that were replaced while cursors were still reading them. */
    private final Set<LocalShard> retired = ConcurrentHashMap.newKeySet();

    Publisher(Engine engine, WriterDirectory directory, Claims claims) {
        this.context = engine.context;
        this.repository = context.repository();
        this.engine = engine;
        this.directory = directory;
        this.claims = claims;
    }

    @Override
    public String branchId() {
        return directory.state().getBranchId();
    }

    private <T> T locked(Function<LiveState, T> action) {
        engine.checkNotInCompute();
        lock.lock();
        try {
            LiveState live = engine.state();
            engine.checkHealthy();
            return action.apply(live);
        } finally {
            lock.unlock();
        }
    }

    /** Reads the root, to learn of being fenced and of snapshots that others have committed. */
    private Root observe(LiveState live) {
        Root root = repository.root();
        try {
            live.shards.forEach(shard -> shard.committed(Trailer.stamp(
                    shard.stamper().epoch(),
                    Epochs.standing(root, shard.stamper().epoch()).getCommitted())));
        } catch (FencedException e) {
            engine.fail(e);
            throw e;
        }
        return root;
    }

    List<ShardSnapshot> snapshot() {
        return locked(live -> {
            observe(live);
            return snapshot(live, true).stream()
                    .map(file -> StoredVersion.describe(file.getName(), repository.snapshot(file)))
                    .toList();
        });
    }

    /** Snapshots of every shard, or only of those with unpublished writes, chosen and cut at one instant. */
    private List<FileRef> snapshot(LiveState live, boolean all) {
        List<LocalShard> shards = new ArrayList<>();
        try (Scratch scratch = Scratch.in(directory.path)) {
            // Most of the flushing happens while writes go on, which leaves little for the pause.
            live.shards.stream().filter(LocalShard::hasUnpublished).forEach(shard -> shard.db.flush());
            Map<LocalShard, LocalShard.Cut> cuts = new LinkedHashMap<>();
            engine.withoutWrites(() -> {
                live.shards.stream()
                        .filter(shard -> all || shard.hasUnpublished())
                        .forEach(shards::add);
                shards.stream()
                        .filter(shard -> !shard.isUpToDate(live.version.getTablesList()))
                        .forEach(shard -> cuts.put(shard, shard.cut(scratch.newPath(""))));
                return true;
            });
            CheckpointUpload upload = new CheckpointUpload(context, scratch);
            cuts.forEach((shard, cut) -> {
                Snapshot snapshot = upload.upload(cut, shard.uploaded(), live.version.getTablesList());
                shard.stored(repository.write(snapshot), snapshot, cut.sequence());
            });
            uploadedBytes.add(upload.uploadedBytes());
        } catch (StorageException e) {
            throw fencedOr(live, e);
        }
        // Before anyone can commit them, so that after a crash the directory knows them for its own.
        directory.save(live.version, live.shards);
        return shards.stream().map(LocalShard::latestSnapshot).toList();
    }

    /** Cleanup deletes a fenced writer's uploads under it, and that must not look like a fault worth retrying. */
    private CairnException fencedOr(LiveState live, StorageException failure) {
        try {
            observe(live);
        } catch (FencedException e) {
            e.addSuppressed(failure);
            return e;
        } catch (CairnException e) {
            // The store is out of reach, which the failure says already.
        }
        return failure;
    }

    CommitResult publish(CommitOptions options) {
        try {
            return publishAsOwner(options);
        } catch (FencedException e) {
            if (options.commitId().isEmpty()) {
                throw e;
            }
            // A repeat of a commit that happened before the fence has that commit's result.
            return Target.result(Target.commit(branchId(), options)
                    .earlier(repository, repository.root())
                    .orElseThrow(() -> e));
        }
    }

    private CommitResult publishAsOwner(CommitOptions options) {
        return locked(live -> {
            long start = System.nanoTime();
            Root root = observe(live);
            if (options.branch()
                    .filter(name -> !name.equals(Roots.branch(root, branchId()).getName()))
                    .isPresent()) {
                throw new InvalidInputException("a writer publishes to its own branch, and not to '"
                        + options.branch().orElseThrow() + "'");
            }
            Commit commit = Target.commit(branchId(), options);
            Optional<Commit.Outcome> earlier = commit.earlier(repository, root);
            if (earlier.isPresent() || live.shards.stream().noneMatch(LocalShard::hasUnpublished)) {
                return Target.result(earlier.orElseGet(() -> new Commit.Outcome(
                        false,
                        repository
                                .log()
                                .entry(root, Roots.branch(root, branchId()).getHead()))));
            }
            commit.check(root);
            Commit.Outcome outcome;
            try {
                outcome = ShardCommit.run(context, commit, snapshot(live, false));
            } catch (FencedException e) {
                engine.fail(e);
                throw e;
            }
            afterCommit(live);
            engine.timings(WriterMetrics.Operation.PUBLISH).since(start);
            return Target.result(outcome);
        });
    }

    /** The commit has happened, and no failure here may say otherwise. The next publish or open makes up for one. */
    private void afterCommit(LiveState live) {
        try {
            adopt(live, observe(live));
        } catch (CairnException e) {
            System.getLogger(Publisher.class.getName())
                    .log(Level.WARNING, "published, but could not note that in " + directory.path, e);
        }
    }

    /** Shows the head of a root in which the writer's claims stand. */
    private void adopt(LiveState live, Root root) {
        show(live, repository.version(root, Roots.branch(root, branchId()).getHead()));
    }

    private void show(LiveState live, Version head) {
        // Before any row is written under a new schema, so that a rescue of those rows knows it.
        directory.save(head, live.shards);
        engine.show(head, live.numbered);
    }

    @Override
    public void catchUp() {
        publish(CommitOptions.defaults());
    }

    void refreshSchema() {
        changeTables((evolution, catalog) -> catalog);
    }

    /** Commits what a function makes of the head's tables, if that differs, and shows the result. */
    Catalog changeTables(BiFunction<Evolution, Catalog, Catalog> change) {
        return locked(live -> {
            for (int attempt = 1; ; attempt++) {
                try {
                    adopt(live, observe(live));
                    break;
                } catch (VersionExpiredException e) {
                    if (attempt == 10) {
                        throw e;
                    }
                }
            }
            Catalog known = engine.state().catalog;
            // A trial with ids that are never stored: a start-up that changes nothing must work on a frozen branch too.
            if (change.apply(new Evolution(repository.buckets(), count -> Integer.MAX_VALUE - count), known)
                    .sameAs(known)) {
                return known;
            }
            // Kept from the draft: once the commit has happened, no read of the store may fail and say otherwise.
            AtomicReference<Version.Builder> result = new AtomicReference<>();
            Commit.on(branchId()).run(repository, (root, head) -> {
                Claims.epochs(live.shards).forEach(epoch -> Epochs.standing(root, epoch));
                NextVersion next = new NextVersion(context, root, head);
                Catalog before = next.catalog();
                next.catalog(change.apply(
                        new Evolution(repository.buckets(), count -> Roots.reserveIds(root, count)), before));
                next.counts(ChangeCounts.NONE);
                boolean done = next.catalog().sameAs(before);
                result.set(done ? repository.version(root, head).toBuilder() : next.build("schema"));
                return done ? null : result.get();
            });
            show(live, requireNonNull(result.get()).build());
            return engine.state().catalog;
        });
    }

    @Override
    public <T> T exclusively(Function<Set<Long>, T> change) {
        return locked(unused -> engine.withoutWrites(() -> {
            catchUp();
            LiveState live = engine.state();
            observe(live);
            try {
                return change.apply(Claims.epochs(live.shards));
            } finally {
                reload(live);
            }
        }));
    }

    /** If this fails the change may well have happened, so its result stands and it is the writer that stops. */
    private void reload(LiveState live) {
        try {
            Claims.Claimed claimed = claims.renew(live.shards);
            // Left open, a restored database would keep its lock and the writer could not be reopened.
            List<LocalShard> restored = claimed.shards().values().stream()
                    .filter(shard -> !live.shards.contains(shard))
                    .toList();
            Resources.orClose(restored, () -> {
                engine.show(claimed.version(), claimed.shards());
                return true;
            });
            live.shards.stream()
                    .filter(shard -> !claimed.shards().containsValue(shard))
                    .forEach(shard -> {
                        retired.add(shard);
                        shard.db.retire(() -> {
                            retired.remove(shard);
                            LocalFiles.delete(shard.path);
                        });
                    });
        } catch (CairnException e) {
            engine.fail(e);
        }
    }

    /** Runs an action under the publish lock, whether or not the writer is open and healthy. */
    void alone(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }

    /**
     * Publishes, releases the claims and closes the shards. With writes left unpublished the claims stand. Call it {@link
     * #alone}.
     */
    void close() {
        engine.stopWrites();
        LiveState live = engine.state();
        List<AutoCloseable> steps = new ArrayList<>();
        steps.add(() -> {
            if (live.shards.stream().anyMatch(LocalShard::hasUnpublished)) {
                catchUp();
            }
            claims.release(Claims.epochs(live.shards));
        });
        steps.add(engine::close);
        live.shards.forEach(shard -> steps.add(() -> directory.seal(shard)));
        steps.addAll(live.shards);
        retired.forEach(shard -> steps.addAll(List.<AutoCloseable>of(shard, () -> LocalFiles.delete(shard.path))));
        Resources.closeAll(steps);
    }
}
