package dev.cairn.table;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.Cairn;
import dev.cairn.errors.FencedException;
import dev.cairn.table.WriterMetrics.Operation;
import dev.cairn.table.micrometer.WriterMeters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WriterOperationTest {
    record Item(int id, String text) {}

    private static final Duration OFTEN = Duration.ofMillis(20);

    private final BlockingQueue<RuntimeException> errors = new LinkedBlockingQueue<>();

    @TempDir
    Path dir;

    private static Table<Item> items(StoreWriter db) {
        return db.table("items", Item.class, primaryKey("id"));
    }

    @Test
    void metricsAndMetersCountWhatWasDone() {
        MeterRegistry registry = new SimpleMeterRegistry();
        StoreWriter db = Cairn.open(dir.toString(), WriterOptions.defaults().rowCacheBytes(1 << 20));
        try (db) {
            new WriterMeters(db, Tags.of("store", "shop")).bindTo(registry);
            Table<Item> items = items(db);
            IntStream.range(0, 5).forEach(id -> items.put(new Item(id, "x")));
            IntStream.range(0, 3).forEach(i -> items.get(items.key(1)));
            items.multiGet(List.of(items.key(1), items.key(2)));
            items.scan(Scan.all()).close();
            db.publish();
            WriterMetrics metrics = db.metrics();
            Map.of(
                            Operation.WRITE,
                            5L,
                            Operation.GET,
                            3L,
                            Operation.MULTI_GET,
                            1L,
                            Operation.SCAN,
                            1L,
                            Operation.PUBLISH,
                            1L)
                    .forEach((operation, count) -> {
                        WriterMetrics.Latency latency = metrics.operations().get(operation);
                        assertThat(latency.count()).isEqualTo(count);
                        assertThat(latency.median()).isPositive().isLessThanOrEqualTo(latency.p99());
                        assertThat(Math.round(registry.get("cairn.operations")
                                        .tags(
                                                "store",
                                                "shop",
                                                "operation",
                                                operation.name().toLowerCase(Locale.ROOT))
                                        .functionTimer()
                                        .totalTime(TimeUnit.NANOSECONDS)))
                                .isEqualTo(latency.total().toNanos());
                    });
            assertThat(registry.get("cairn.row.cache.hits").functionCounter().count())
                    .isEqualTo(3);
            assertThat(registry.get("cairn.row.cache.misses").functionCounter().count())
                    .isEqualTo(2);
            assertThat(registry.get("cairn.uploaded").functionCounter().count()).isPositive();
            assertThat(registry.get("cairn.files").gauge().value()).isPositive().isEqualTo((double)
                    metrics.storage().fileBytes());
        }
        assertThat(registry.get("cairn.operations")
                        .tags("operation", "write")
                        .functionTimer()
                        .count())
                .isEqualTo(5);
        assertThatThrownBy(db::metrics).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void backgroundPublishingReportsEvenAnErrorAndGoesOn() throws InterruptedException {
        SetClock clock = new SetClock();
        WriterOptions options = WriterOptions.defaults()
                .store(StoreOptions.defaults().clock(clock))
                .publishEvery(OFTEN)
                .onError(errors::add);
        try (StoreWriter db = Cairn.open(dir.toString(), options)) {
            Table<Item> items = items(db);
            try (GlobalReader reader =
                    Cairn.follow(dir.toString(), ReaderOptions.defaults().pollEvery(OFTEN))) {
                clock.atNextReading(() -> {
                    throw new OutOfMemoryError("in a publish");
                });
                items.put(new Item(1, "x"));
                assertThat(errors.poll(1, TimeUnit.MINUTES)).hasRootCauseMessage("in a publish");
                assertThat(reader.awaitVersion(2, Duration.ofMinutes(1))).isTrue();
                assertThat(reader.table("items", Item.class).get(items.key(1))).contains(new Item(1, "x"));
                assertThat(db.metrics().errors()).isEqualTo(1);
            }
        }
    }

    @Test
    void aWriterLearnsInTheBackgroundThatItWasReplaced() throws InterruptedException {
        String location = dir.resolve("store").toString();
        try (StoreWriter db = Cairn.open(
                location, WriterOptions.defaults().publishEvery(OFTEN).onError(errors::add))) {
            Table<Item> items = items(db);
            Cairn.open(
                            location,
                            WriterOptions.defaults()
                                    .directory(dir.resolve("other"))
                                    .takeOver(true))
                    .close();
            assertThat(errors.poll(1, TimeUnit.MINUTES)).isInstanceOf(FencedException.class);
            assertThat(db.metrics().lastError()).containsInstanceOf(FencedException.class);
            assertThatThrownBy(() -> items.put(new Item(1, "x"))).isInstanceOf(FencedException.class);
        }
    }

    @Test
    void everyCloseReturnsOnlyWhenTheDirectoryIsFree() {
        StoreWriter db = Cairn.open(dir.toString());
        items(db).put(new Item(1, "x"));
        SafeUpdateTest.inThreads(2, thread -> {
            db.close();
            synchronized (errors) {
                try (StoreWriter again = Cairn.open(dir.toString())) {
                    assertThat(items(again).scan(Scan.all()).toList()).hasSize(1);
                }
            }
        });
    }
}
