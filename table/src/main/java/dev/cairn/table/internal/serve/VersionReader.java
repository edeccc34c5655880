package dev.cairn.table.internal.serve;

import dev.cairn.errors.CairnException;
import dev.cairn.errors.VersionExpiredException;
import dev.cairn.kv.internal.ClosedException;
import dev.cairn.kv.internal.Resources;
import dev.cairn.snapshot.internal.Micros;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.ReaderOptions;
import dev.cairn.table.ReaderStatus;
import dev.cairn.table.Ref;
import dev.cairn.table.View;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.Refs;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.StampIndex;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.SourcedTables;
import dev.cairn.table.internal.read.StoreContext;
import dev.cairn.table.internal.read.TableSource;
import dev.cairn.table.internal.read.TableState;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The implementation of {@link GlobalReader}. One refresher at a time prepares the next version, and swaps it in with one
 * write; reads take no lock, and the old version's last holder lets go of it.
 */
public final class VersionReader extends SourcedTables implements GlobalReader {
    private static final System.Logger LOG = System.getLogger(VersionReader.class.getName());

    private static final int LOAD_ATTEMPTS = 5;

    private final StoreContext context;
    private final String location;
    private final ReaderOptions options;
    private final boolean following;
    private final OpenVersion.Mode mode;
    private final ReentrantLock refreshing = new ReentrantLock();
    private final Object swapped = new Object();

    /** One thread polls and the other unmaps, so that no read waits for either. */
    private final ScheduledThreadPoolExecutor background =
            new ScheduledThreadPoolExecutor(2, Resources.daemons("cairn-reader"), (task, pool) -> {});

    private volatile @Nullable OpenVersion current;
    private volatile @Nullable RuntimeException failure;
    private volatile Instant confirmed = Instant.EPOCH;
    private volatile boolean pinned;

    private VersionReader(StoreContext context, String location, ReaderOptions options, boolean following) {
        this.context = context;
        this.location = location;
        this.options = options;
        this.following = following;
        this.mode = new OpenVersion.Mode(
                following, options.tables(), options.buckets().orElse(null), following ? background : Runnable::run);
        background.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** Takes over the context. A following reader may be given a {@code cached} version to start from. */
    public static GlobalReader open(
            StoreContext context, String location, ReaderOptions options, boolean following, @Nullable Version cached) {
        VersionReader reader = new VersionReader(context, location, options, following);
        return Resources.orClose(List.of(reader), () -> {
            if (cached != null && reader.startFrom(cached)) {
                reader.tryRefresh();
            } else {
                reader.confirmed = context.options().clock().instant();
                reader.current = reader.load(options.at());
            }
            if (following) {
                reader.schedulePoll();
            }
            return reader;
        });
    }

    private boolean startFrom(Version cached) {
        try {
            current = prepare(context.open(cached, mode));
            confirmed = Micros.toInstant(cached.getEntry().getTime());
            return true;
        } catch (CairnException e) {
            LOG.log(Level.WARNING, "cannot start from the cache of " + location, e);
            return false;
        }
    }

    /** With no lease, a branch's head can be superseded and cleaned up while it loads. The name then has a newer one. */
    private OpenVersion load(Ref ref) {
        for (int attempt = 1; ; attempt++) {
            try {
                return prepare(context.open(ref, mode));
            } catch (VersionExpiredException e) {
                if (attempt == LOAD_ATTEMPTS || !(ref instanceof Ref.Name)) {
                    throw e;
                }
            }
        }
    }

    /** Keeps what a failed load downloaded, in the place of what the last one did, so that each poll does not fetch it again. */
    private void abandon(OpenVersion version) {
        try {
            if (current != null) {
                context.cache().evictTo(0);
            }
        } finally {
            version.discard();
        }
    }

    /** A following reader downloads, checks and warms all of a version before it serves any. */
    private OpenVersion prepare(OpenVersion version) {
        return context.cache()
                .keepingReleased(() -> Resources.orClose(List.<AutoCloseable>of(() -> abandon(version)), () -> {
                    if (following) {
                        version.files().load(true);
                        version.catalog()
                                .tables()
                                .forEach(table ->
                                        StampIndex.preload(version.state(table).versions()));
                        // Once the reader is closed, the cache directory may be another's.
                        context.call(() -> {
                            LastGood.save(location, options, version);
                            context.cache().evictTo(0);
                            return true;
                        });
                    }
                    return version;
                }));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    private void schedulePoll() {
        // The jitter keeps a fleet that started together from polling together.
        long delay = (long) (options.pollEvery().toMillis()
                * 1000
                * ThreadLocalRandom.current().nextDouble(0.8, 1.2));
        background.schedule(
                () -> {
                    try {
                        tryRefresh();
                    } finally {
                        schedulePoll();
                    }
                },
                Math.max(100, delay),
                TimeUnit.MICROSECONDS);
    }

    private void tryRefresh() {
        boolean wasFailing = failure != null;
        try {
            refresh();
        } catch (RuntimeException e) {
            LOG.log(
                    wasFailing || current == null ? Level.DEBUG : Level.WARNING,
                    "cannot refresh " + location + "; serving the last good version",
                    e);
        }
    }

    private OpenVersion current() {
        OpenVersion version = current;
        if (version == null) {
            throw new ClosedException("the reader");
        }
        return version;
    }

    private OpenVersion retain() {
        while (true) {
            OpenVersion version = current();
            try {
                return version.retain();
            } catch (ClosedException e) {
                Thread.onSpinWait(); // It was swapped out just now.
            }
        }
    }

    @Override
    protected Catalog catalog() {
        return current().catalog();
    }

    @Override
    protected TableSource source(TableDef table) {
        record Seen(OpenVersion version, TableState state) {}
        return new TableSource() {
            /** Immutable, so threads may race on it. */
            private @Nullable Seen seen;

            @Override
            public TableState current() {
                OpenVersion version = VersionReader.this.current();
                Seen known = seen;
                if (known == null || known.version != version) {
                    known = new Seen(version, version.state(table));
                    seen = known;
                }
                return known.state;
            }

            @Override
            public Held hold(OptionalLong scope, BooleanSupplier manyBuckets) {
                try (OpenVersion version = retain()) {
                    if (scope.orElse(-1) < 0 || scope.getAsLong() == version.number()) {
                        return version.hold(table);
                    }
                }
                try (OpenVersion version = context.open(Ref.version(scope.getAsLong()), mode)) {
                    return version.hold(table);
                }
            }
        };
    }

    @Override
    public View view() {
        return new VersionView(retain());
    }

    @Override
    public boolean refresh() {
        refreshing.lock();
        try {
            current();
            Instant started = context.options().clock().instant();
            long newest =
                    Refs.resolve(context.repository(), context.repository().root(), options.at());
            boolean behind = newest != current().number();
            boolean moved = behind && !pinned && moveTo(options.at());
            if (!behind || !pinned) {
                confirmed = started;
            }
            failure = null;
            return moved;
        } catch (RuntimeException e) {
            failure = e;
            throw e;
        } finally {
            refreshing.unlock();
        }
    }

    private boolean moveTo(Ref ref) {
        OpenVersion next = load(ref);
        OpenVersion previous;
        synchronized (swapped) {
            previous = current();
            current = next;
            swapped.notifyAll();
        }
        try (View before = new VersionView(previous);
                View after = new VersionView(next.retain())) {
            if (previous.number() != next.number()) {
                options.listener().accept(before, after);
            }
        } catch (RuntimeException e) {
            LOG.log(Level.WARNING, "the reader's listener failed", e);
        }
        return previous.number() != next.number();
    }

    @Override
    public void pin(Ref version) {
        refreshing.lock();
        try {
            if (!version.equals(Ref.version(current().number()))) {
                moveTo(version);
            }
            pinned = true;
        } finally {
            refreshing.unlock();
        }
    }

    @Override
    public void unpin() {
        current();
        pinned = false;
    }

    @Override
    public boolean awaitVersion(long version, Duration timeout) throws InterruptedException {
        long start = System.nanoTime();
        long limit = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
        while (true) {
            if (!following && current().number() < version) {
                tryRefresh();
            }
            synchronized (swapped) {
                long left = limit - (System.nanoTime() - start);
                if (current().number() >= version || left <= 0) {
                    return current().number() >= version;
                }
                TimeUnit.NANOSECONDS.timedWait(
                        swapped, Math.min(left, TimeUnit.NANOSECONDS.convert(options.pollEvery())));
            }
        }
    }

    @Override
    public ReaderStatus status() {
        Duration staleness =
                Duration.between(confirmed, context.options().clock().instant());
        return new ReaderStatus(
                current().number(),
                pinned,
                staleness.isNegative() ? Duration.ZERO : staleness,
                Optional.ofNullable(failure),
                context.cache().bytes());
    }

    @Override
    public void close() {
        synchronized (swapped) {
            current = null;
            swapped.notifyAll();
        }
        background.shutdown();
        context.close();
    }
}
