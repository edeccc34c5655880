package dev.cairn.table;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.Cairn;
import dev.cairn.codec.Key;
import dev.cairn.codec.Row;
import dev.cairn.errors.InvalidInputException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SafeUpdateTest {
    record Counter(int id, long value) {}

    record Account(int id, String owner, long balance) {}

    @TempDir
    Path dir;

    private StoreWriter open(boolean rowCache) {
        return Cairn.open(
                dir.toString(), rowCache ? WriterOptions.defaults().rowCacheBytes(1 << 20) : WriterOptions.defaults());
    }

    private static Table<Counter> counters(StoreWriter db) {
        return db.table("counters", Counter.class, primaryKey("id"));
    }

    static void inThreads(int count, IntConsumer work) {
        CompletableFuture.allOf(IntStream.range(0, count)
                        .mapToObj(
                                i -> CompletableFuture.runAsync(() -> work.accept(i), task -> new Thread(task).start()))
                        .toArray(CompletableFuture<?>[]::new))
                .orTimeout(5, TimeUnit.MINUTES)
                .join();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eightThreadsLoseNoIncrement(boolean rowCache) {
        try (StoreWriter db = open(rowCache)) {
            Table<Counter> counters = counters(db);
            inThreads(8, thread -> {
                for (int i = 0; i < 10_000; i++) {
                    counters.compute(
                            counters.key(1),
                            old -> Optional.of(
                                    new Counter(1, old.map(Counter::value).orElse(0L) + 1)));
                }
            });
            assertThat(counters.get(counters.key(1))).contains(new Counter(1, 80_000));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneThreadWinsEachInsertAndEachSwap(boolean rowCache) {
        try (StoreWriter db = open(rowCache)) {
            Table<Counter> counters = counters(db);
            AtomicInteger inserts = new AtomicInteger();
            AtomicInteger swaps = new AtomicInteger();
            inThreads(4, thread -> {
                for (int id = 0; id < 1000; id++) {
                    inserts.addAndGet(counters.putIfAbsent(new Counter(id, 0)) ? 1 : 0);
                    swaps.addAndGet(counters.compareAndSet(new Counter(id, 0), new Counter(id, 1)) ? 1 : 0);
                }
            });
            assertThat(inserts).hasValue(1000);
            assertThat(swaps).hasValue(1000);
        }
    }

    @Test
    void updatesOfDifferentColumnsKeepEachOther() {
        try (StoreWriter db = open(false)) {
            Table<Account> accounts = db.table("accounts", Account.class, primaryKey("id"));
            Key key = accounts.key(1);
            assertThat(accounts.update(key, Row.of("owner", "nobody"))).isFalse();
            accounts.put(new Account(1, "", 0));
            inThreads(2, thread -> {
                String column = thread == 0 ? "owner" : "balance";
                for (long i = 1; i <= 2000; i++) {
                    Row change = Row.of(column, thread == 0 ? "owner " + i : i);
                    accounts.update(key, change);
                    assertThat(accounts.project(column).get(key)).contains(change);
                }
            });
            assertThatThrownBy(() -> accounts.update(key, Row.of("id", 2)))
                    .hasMessageContaining("cannot change a key field");
            assertThatThrownBy(() -> accounts.update(key, Row.of("owner", null)))
                    .isInstanceOf(InvalidInputException.class);
            assertThat(accounts.get(key)).contains(new Account(1, "owner 2000", 2000));
        }
    }

    @Test
    void aComputeThatFailsOrMisbehavesChangesNothing() {
        try (StoreWriter db = open(true)) {
            Table<Counter> counters = counters(db);
            Key key = counters.key(1);
            counters.put(new Counter(1, 5));
            for (Runnable forbidden : List.<Runnable>of(() -> counters.delete(key), db::publish, db::close)) {
                assertThatThrownBy(() -> counters.compute(key, old -> {
                            forbidden.run();
                            return Optional.empty();
                        }))
                        .hasMessageContaining("may read, but not write");
            }
            assertThatThrownBy(() -> counters.compute(key, old -> Optional.of(new Counter(2, 0))))
                    .hasMessageContaining("expected a row with key");
            assertThat(counters.scan(Scan.all()).toList()).containsExactly(new Counter(1, 5));
            assertThat(counters.compute(key, old -> Optional.empty())).isEmpty();
            assertThat(counters.get(key)).isEmpty();
        }
    }

    @Test
    void aBatchAppliesWhollyOrNotAtAll() {
        try (StoreWriter db = open(true)) {
            Table<Counter> counters = counters(db);
            Table<Account> accounts = db.table("accounts", Account.class, primaryKey("id"));
            counters.put(new Counter(1, 5));
            Supplier<Batch> writes =
                    () -> db.batch().put(accounts, new Account(1, "a", 0)).progress(0, "offset 9");
            assertThat(writes.get().requireAbsent(counters, counters.key(1)).apply())
                    .isFalse();
            assertThat(writes.get().require(counters, new Counter(1, 6)).apply())
                    .isFalse();
            assertThat(writes.get()
                            .update(counters, counters.key(2), Row.of("value", 1L))
                            .apply())
                    .isFalse();
            assertThat(accounts.get(accounts.key(1))).isEmpty();
            assertThat(db.progress(0)).isEmpty();
            assertThat(writes.get()
                            .require(counters, new Counter(1, 5))
                            .update(accounts, accounts.key(1), Row.of("balance", 7L))
                            .apply())
                    .isTrue();
            assertThat(accounts.get(accounts.key(1))).contains(new Account(1, "a", 7));
            assertThat(db.progress(0)).contains("offset 9");
        }
    }

    @Test
    void consistentReadsAndVersionsNeverShowHalfATransfer() {
        try (StoreWriter db = open(true)) {
            Table<Counter> counters = counters(db);
            IntStream.range(0, 6).forEach(id -> counters.put(new Counter(id, 100)));
            AtomicInteger movers = new AtomicInteger(3);
            inThreads(5, thread -> {
                if (thread < 3) {
                    try {
                        transfer(db, counters, new Random(thread));
                    } finally {
                        movers.decrementAndGet();
                    }
                }
                do {
                    if (thread == 4) {
                        try (View view =
                                db.store().view(Ref.version(db.publish().version()))) {
                            assertThat(total(view)).isEqualTo(600);
                        }
                    } else {
                        try (ConsistentRead read = db.consistentRead()) {
                            assertThat(total(read)).isEqualTo(600);
                        }
                    }
                } while (movers.get() > 0);
            });
        }
    }

    private static void transfer(StoreWriter db, Table<Counter> counters, Random random) {
        for (int i = 0; i < 3000; i++) {
            Counter from = counters.get(counters.key(random.nextInt(6))).orElseThrow();
            Counter to = counters.get(counters.key((from.id + 1 + random.nextInt(5)) % 6))
                    .orElseThrow();
            db.batch()
                    .require(counters, from)
                    .require(counters, to)
                    .put(counters, new Counter(from.id, from.value - 1))
                    .put(counters, new Counter(to.id, to.value + 1))
                    .apply();
        }
    }

    private static long total(Tables tables) {
        TableReader<Counter> counters = tables.table("counters", Counter.class);
        return IntStream.range(0, 6)
                .mapToLong(id -> counters.get(counters.key(id)).orElseThrow().value)
                .sum();
    }

    @Test
    void theRowCacheIsNeverStale() {
        try (StoreWriter db = open(true)) {
            Table<Counter> counters = counters(db);
            Key key = counters.key(1);
            counters.put(new Counter(1, 0));
            long first = db.publish().version();
            AtomicLong acknowledged = new AtomicLong();
            inThreads(3, thread -> {
                for (int i = 1; i <= 20_000; i++) {
                    if (thread == 0) {
                        counters.put(new Counter(1, i));
                        acknowledged.set(i);
                    }
                    long floor = acknowledged.get();
                    assertThat(counters.get(key).orElseThrow().value).isGreaterThanOrEqualTo(floor);
                }
            });
            assertThat(counters.multiGet(List.of(key, key))).containsOnly(Optional.of(new Counter(1, 20_000)));
            assertThat(db.metrics().memory().rowCacheHits()).isPositive();
            db.store().rollback(Ref.version(first), CommitOptions.defaults());
            assertThat(counters.get(key)).contains(new Counter(1, 0));
            counters.delete(key);
            assertThat(counters.get(key)).isEmpty();
        }
    }
}
