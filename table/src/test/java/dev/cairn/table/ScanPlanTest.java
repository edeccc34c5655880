package dev.cairn.table;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.Cairn;
import dev.cairn.codec.Column;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.VersionExpiredException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScanPlanTest extends VersionsFixture {
    private static final List<String> COLUMNS = List.of("a", "b", "c");

    private static <T> List<T> readAll(ScanPlan<T> plan, long splitBytes) {
        return Wire.copy(plan).splits(splitBytes).stream()
                .flatMap(split -> Wire.copy(split).open(StoreOptions.defaults()).toList().stream())
                .toList();
    }

    private void createGrid(String table, String... bucketKey) {
        commit(MAIN, changes -> {
            changes.createTable(
                    table,
                    Schema.builder()
                            .required("a", Type.INT32)
                            .required("b", Type.INT64)
                            .nullable("c", Type.INT32)
                            .build(primaryKey("a", "b").bucketedBy(bucketKey)),
                    TableOptions.defaults());
            StagedTable<Row> rows = changes.stage(table, WriteMode.APPEND);
            for (int i = 0; i < 64; i++) {
                rows.put(Row.of("a", i / 8, "b", i % 8, "c", i % 5 == 0 ? null : i % 7));
            }
        });
    }

    private static Filter filter(Random random, int depth) {
        String column = COLUMNS.get(random.nextInt(5) / 2);
        int value = random.nextInt(9);
        return switch (random.nextInt(depth == 0 ? 7 : 16)) {
            case 0 -> Filter.equal(column, value);
            case 1 -> Filter.lessThan(column, value);
            case 2 -> Filter.atMost(column, value);
            case 3 -> Filter.greaterThan(column, value);
            case 4 -> Filter.atLeast(column, value);
            case 5 -> Filter.in(column, List.of(value, (long) value, random.nextInt(9)));
            case 6 -> Filter.atLeast(column, value).and(Filter.atMost(column, value + random.nextInt(2)));
            case 7, 8 -> filter(random, depth - 1).not();
            case 9, 10, 11 -> filter(random, depth - 1).or(filter(random, depth - 1));
            default -> filter(random, depth - 1).and(filter(random, depth - 1));
        };
    }

    @Test
    void splitsGiveWhatAScanGivesUnderAnyFilter() {
        createGrid("one", "a");
        createGrid("both", "a", "b");
        Random random = new Random(8);
        try (View view = store.view(Ref.MAIN)) {
            for (int i = 0; i < 300; i++) {
                String table = i % 2 == 0 ? "one" : "both";
                List<Filter> filters = List.of(filter(random, 2), filter(random, 1));
                assertThat(readAll(view.planScan(table, COLUMNS, filters), i % 3 == 0 ? 1 : Long.MAX_VALUE))
                        .as("%s where %s", table, filters)
                        .containsExactlyInAnyOrderElementsOf(view.table(table)
                                .scan(Scan.all().where(filters.get(0)).where(filters.get(1)))
                                .toList());
            }
        }
    }

    @Test
    void splitsAreFinerThanShardsAndKeyFiltersRuleBucketsOut() {
        createGrid("both", "a", "b");
        try (View view = store.view(Ref.MAIN)) {
            ScanPlan<Row> all = view.planScan("both", List.of("c"), List.of());
            assertThat(all.rows()).isEqualTo(64);
            assertThat(all.splits(1)).hasSize(4);
            assertThat(all.splits(all.bytes()))
                    .extracting(ScanPlan.Split::buckets)
                    .containsExactly(new BucketRange(0, 2), new BucketRange(2, 4));

            ScanPlan<Row> one = view.planScan("both", COLUMNS, List.of(Filter.equal("a", 2), Filter.equal("b", 3)));
            int bucket = view.table("both").key(2, 3).bucket();
            assertThat(one.splits(all.bytes()))
                    .extracting(ScanPlan.Split::buckets)
                    .containsExactly(new BucketRange(bucket, bucket + 1));
            assertThat(one.rows()).isEqualTo(1);
            assertThat(one.bytes()).isBetween(1L, all.bytes() / 16);

            assertThat(view.planScan("both", COLUMNS, List.of(Filter.equal("a", 2), Filter.equal("a", 3)))
                            .splits(1))
                    .isEmpty();
            assertThatThrownBy(() -> view.planScan("both", COLUMNS, List.of(Filter.equal("a", "two"))))
                    .isInstanceOf(InvalidInputException.class)
                    .hasMessageContaining("'a'");
        }
    }

    @Test
    void theViewKeepsARetiredVersionReadable() {
        Retention newest = new Retention(1, Duration.ZERO);
        ScanPlan<Row> plan;
        try (View view = store.view(Ref.MAIN)) {
            plan = view.planScan(STOCK, List.of("units", Column.CREATED_VERSION), List.of());
            load(WriteMode.REPLACE, List.of());
            assertThat(store.cleanup(newest).versions()).isEqualTo(1);
            assertThat(readAll(plan, 1))
                    .containsExactlyInAnyOrderElementsOf(FIRST.stream()
                            .map(stock -> Row.of("units", stock.units(), Column.CREATED_VERSION, 1L))
                            .toList());
        }
        store.cleanup(newest);
        assertThatThrownBy(() -> readAll(plan, 1)).isInstanceOf(VersionExpiredException.class);
    }

    @Test
    void aPlanOfAFollowingReaderJudgesExpiryAtOneInstant() {
        create("main", "brief", TableOptions.defaults().ttl(Duration.ofMinutes(1)));
        putRow("main", "brief", Row.of("sku", 1, "units", 1));
        try (GlobalReader reader =
                        Cairn.follow(location(), ReaderOptions.defaults().store(options()));
                View view = reader.view()) {
            ScanPlan<Row> early = view.planScan("brief", List.of("sku"), List.of());
            now = now.plusSeconds(120);
            assertThat(readAll(early, 1)).containsExactly(Row.of("sku", 1));
            assertThat(readAll(view.planScan("brief", List.of("sku"), List.of()), 1))
                    .isEmpty();
        }
    }

    @Test
    void splitsOfADiffGiveItsChangesBetweenAnyVersions() {
        load(
                WriteMode.MERGE,
                IntStream.range(2, 30).mapToObj(sku -> stock(sku, sku)).toList());
        delete("main", 7);
        store.rescale(3, MAIN);
        alter("main", new SchemaChange.AddColumn(Column.nullable("bin", Type.STRING)));
        try (StoreWriter writer = writer()) {
            writer.table(STOCK).put(Row.of("sku", 8, "units", 8, "bin", "top"));
        }
        for (long from = 0; from <= head(); from++) {
            for (long to = from == 0 ? 1 : 0; to <= head(); to++) {
                try (View before = store.view(Ref.version(from));
                        View after = store.view(Ref.version(to))) {
                    Diff<Row> diff = after.diff(before, STOCK);
                    ScanPlan<Change<Row>> plan =
                            after.planDiff(before, STOCK, diff.schema().names());
                    assertThat(readAll(plan, 1))
                            .containsExactlyInAnyOrderElementsOf(diff.changes().toList());
                    assertThat(plan.splits(1).isEmpty()).isEqualTo(from == to);
                }
            }
        }
    }
}
