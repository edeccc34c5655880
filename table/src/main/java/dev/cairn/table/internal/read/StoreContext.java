package dev.cairn.table.internal.read;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.VersionExpiredException;
import dev.cairn.kv.internal.ClosedException;
import dev.cairn.kv.internal.Resources;
import dev.cairn.kv.internal.sst.BlockCache;
import dev.cairn.snapshot.internal.Lease;
import dev.cairn.snapshot.internal.Recent;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.StampMap;
import dev.cairn.snapshot.internal.format.TableEntry;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.snapshot.internal.objects.FileCache;
import dev.cairn.table.BucketRange;
import dev.cairn.table.Ref;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.Evolution;
import dev.cairn.table.internal.catalog.Refs;
import dev.cairn.table.internal.catalog.TableDef;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;

/** What one handle on a store shares among its versions: the repository, compiled tables, open files and a lease. */
public final class StoreContext implements AutoCloseable {
    private final Repository repository;
    private final StoreOptions options;
    private final Function<StampMap, LongUnaryOperator> stamps;
    private final Recent<TableDef> compiled = new Recent<>(1024);
    private final FileCache cache;
    private final SharedFiles files;
    private final Lease lease;
    private final Set<AutoCloseable> dependents = ConcurrentHashMap.newKeySet();

    /** Each {@link #call} holds its read lock. */
    private final ReentrantReadWriteLock calls = new ReentrantReadWriteLock();

    private volatile boolean closing;

    /** Takes over the repository. {@code stamps} turns a stored map into the function from stamps to versions. */
    public StoreContext(Repository repository, StoreOptions options, Function<StampMap, LongUnaryOperator> stamps) {
        this.repository = repository;
        this.options = options;
        this.stamps = stamps;
        this.cache =
                new FileCache(repository.objects(), options.cacheDirectory().orElse(null), options.cacheBytes());
        this.files = new SharedFiles(cache, new BlockCache(options.blockCacheBytes()));
        this.lease = new Lease(repository);
    }

    public Repository repository() {
        return repository;
    }

    public StoreOptions options() {
        return options;
    }

    public SharedFiles files() {
        return files;
    }

    public FileCache cache() {
        return cache;
    }

    /** What is closed with this context, unless it removes itself first. */
    public Set<AutoCloseable> dependents() {
        return dependents;
    }

    /** Runs something that writes files. Closing waits for it, so that its outcome is known and it leaves none behind. */
    public <T> T call(Supplier<T> call) {
        if (calls.getReadHoldCount() > 0) {
            return call.get();
        }
        checkOpen();
        calls.readLock().lock();
        try {
            checkOpen();
            return call.get();
        } finally {
            calls.readLock().unlock();
        }
    }

    private void checkOpen() {
        if (closing) {
            throw new ClosedException("the store");
        }
    }

    public long epochSecond() {
        return Math.floorDiv(options.clock().millis(), 1000);
    }

    public Catalog catalog(List<TableEntry> entries) {
        return Catalog.of(entries, repository.buckets(), compiled);
    }

    public Evolution evolution() {
        return new Evolution(repository.buckets(), repository::reserveIds);
    }

    public LongUnaryOperator versions(StampMap map) {
        return stamps.apply(map);
    }

    /** Opens the version that a ref names, under the lease if there is to be one. */
    public OpenVersion open(Ref ref, OpenVersion.Mode mode) {
        for (int attempt = 1; ; attempt++) {
            Root root = repository.root();
            long number = Refs.resolve(repository, root, ref);
            boolean leased = options.leases() && number > 0;
            try {
                if (leased) {
                    lease.hold(number);
                }
                Runnable release = leased ? () -> lease.release(number) : () -> {};
                return Resources.orClose(
                        List.<AutoCloseable>of(release::run),
                        () -> open(repository.version(root, number), mode, release));
            } catch (VersionExpiredException e) {
                // A branch's head can be superseded and retired between two reads. The name then has a newer one.
                if (attempt == 10 || !(ref instanceof Ref.Name)) {
                    throw e;
                }
            }
        }
    }

    /** Opens a version with no lease: one that an epoch keeps, or that is read only for a moment. */
    public OpenVersion open(Version version, OpenVersion.Mode mode) {
        return open(version, mode, () -> {});
    }

    /** Opens a version whose snapshots are at hand, with no lease: another process holds that. */
    public OpenVersion open(Version version, List<Snapshot> snapshots, OpenVersion.Mode mode) {
        long number = version.getEntry().getNumber();
        return new OpenVersion(this, version, snapshots, number, versions(version.getStamps()), mode, () -> {});
    }

    private OpenVersion open(Version version, OpenVersion.Mode mode, Runnable whenReleased) {
        BucketRange wanted = mode.buckets();
        if (wanted != null && wanted.end() > repository.buckets()) {
            throw new InvalidInputException(
                    "the store has " + repository.buckets() + " buckets, and the reader asks for " + wanted);
        }
        long number = version.getEntry().getNumber();
        List<Snapshot> snapshots = repository.whileRetained(
                number,
                () -> version.getShardsList().stream()
                        .filter(shard -> wanted == null
                                || (shard.getFirstBucket() < wanted.end() && wanted.first() < shard.getEndBucket()))
                        .map(repository::snapshot)
                        .toList());
        return new OpenVersion(this, version, snapshots, number, versions(version.getStamps()), mode, whenReleased);
    }

    /** Opens snapshots that no version names. {@code id} tells them from any others, for paging tokens. */
    public OpenVersion openUncommitted(
            Version version, List<Snapshot> snapshots, String id, LongUnaryOperator versions) {
        long scope = (Hashing.xxh3_64().hashCharsToLong(id) | Long.MIN_VALUE) & ~1L;
        return new OpenVersion(this, version, snapshots, scope, versions, OpenVersion.Mode.FIXED, () -> {});
    }

    @SuppressWarnings("LockNotBeforeTry") // Getting the lock is all that is wanted.
    private void awaitCalls() {
        calls.writeLock().lock();
        calls.writeLock().unlock();
    }

    @Override
    public void close() {
        closing = true;
        // A validator that closes the store would wait for itself.
        if (calls.getReadHoldCount() == 0) {
            awaitCalls();
        }
        List<AutoCloseable> all = new ArrayList<>(dependents);
        all.addAll(List.of(files, lease, repository));
        Resources.closeAll(all);
    }
}
