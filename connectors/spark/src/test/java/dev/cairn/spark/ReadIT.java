package dev.cairn.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cairn.Cairn;
import dev.cairn.table.Ref;
import dev.cairn.table.Store;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class ReadIT extends SparkFixture {
    private static String plan(Dataset<Row> query) {
        return query.queryExecution().executedPlan().toString();
    }

    private static int tasks(Dataset<Row> query) {
        return query.queryExecution().toRdd().getNumPartitions();
    }

    private static long size(Dataset<Row> query) {
        return query.queryExecution().optimizedPlan().stats().sizeInBytes().longValue();
    }

    @Test
    void versionsTagsBranchesLineageAndDiffs() {
        save(pairs("(1, 'a'), (2, 'b'), (3, 'c')"), "overwrite", "key", "id", "lineage", true);
        try (Store store = Cairn.store(location())) {
            store.editRefs(refs -> {
                refs.createTag("first", Ref.MAIN);
                refs.createBranch("dev", Ref.MAIN);
            });
        }
        Instant firstTime = head().time();
        save(pairs("(2, 'B'), (3, 'c'), (4, 'd')"), "overwrite");
        save(pairs("(9, 'z')"), "append", "branch", "dev");

        List<String> first = List.of("1,a", "2,b", "3,c");
        assertThat(text(load("version", 1))).isEqualTo(first);
        assertThat(text(load("tag", "first"))).isEqualTo(first);
        assertThat(text(load("asOf", firstTime))).isEqualTo(first);
        assertThat(text(load("branch", "dev"))).containsExactly("1,a", "2,b", "3,c", "9,z");
        assertThat(text(load().select("id", "_created_version", "_updated_version")))
                .containsExactly("2,1,2", "3,1,1", "4,2,2");
        assertThat(text(load().select("_row_id")))
                .doesNotHaveDuplicates()
                .containsAll(text(load("version", 1).where("id > 1").select("_row_id")));

        save(load().select("id", "v", "_row_id"), "overwrite");
        assertThat(head().number()).isEqualTo(2);

        Dataset<Row> diff = load("diffFrom", "first");
        assertThat(diff.columns()).containsExactly("_change", "id", "_before", "_after");
        assertThat(text(diff)).containsExactly("delete,1,[1,a],null", "insert,4,null,[4,d]", "update,2,[2,b],[2,B]");
        assertThat(text(diff.where("id > 1").select("_after.v"))).containsExactly("B", "d");
        assertThat(load("diffFrom", 2, "branch", "dev").count()).isEqualTo(4);
    }

    @Test
    void aDataFrameKeepsItsVersionLeasedForAsLongAsItCanRun() throws InterruptedException {
        save(pairs("(1, 'a')"), "overwrite", "key", "id");
        JavaRDD<Row> planned = load().javaRDD();
        save(pairs("(2, 'b')"), "overwrite");
        System.gc();
        assertThat(inStore(store -> store.cleanup(NEWEST)).versions()).isEqualTo(1);
        assertThat(planned.collect()).extracting(row -> row.mkString(",")).containsExactly("1,a");
        refused(() -> load("version", 1), "version 1");

        planned = null;
        Instant deadline = Instant.now().plusSeconds(60);
        while (!inStore(Store::status).readers().isEmpty()) {
            assertThat(Instant.now()).as("the wait for the lease to end").isBefore(deadline);
            System.gc();
            Thread.sleep(100);
        }
    }

    @Test
    void keyFiltersAndColumnsArePushedDown() {
        Dataset<Row> input = spark.range(0, 400, 1, 1)
                .selectExpr("concat('u', id % 20) u", "id n", "id % 7 m", "repeat('x', 500) pad");
        save(input, "overwrite", "key", "u,n", "buckets", 8, "sortMemory", 10_000);
        Dataset<Row> table = load("splitBytes", 1);

        Dataset<Row> narrow = table.where("u = 'u3' and n > 100 and m = 3").select("n");
        assertThat(plan(narrow)).containsPattern("BatchScan t\\[n#\\d+L, m#\\d+L]");
        assertThat(text(narrow)).containsExactly("143", "283");
        assertThat(tasks(narrow)).isEqualTo(1);
        assertThat(head().shards()).hasSize(1);
        assertThat(tasks(table)).isGreaterThan(4);
        assertThat(tasks(load())).isEqualTo(1);
        assertThat(size(table)).isBetween(400 * 500L, 400 * 1000L);
        assertThat(size(table.select("n"))).isLessThan(400 * 50);
        assertThat(size(table.where("u = 'u3' and n = 3"))).isLessThan(1000);

        List<String> conditions = List.of(
                "u in ('u1', 'u12', 'none')",
                "u like 'u1%'",
                "u not like 'u1%' and n <= 21",
                "u >= 'u18' and u < 'u3'",
                "(u = 'u2' and n < 100) or (u <=> 'u4' and n >= 384)",
                "u <> 'u5' and 3 > n",
                "u = 'u6' or m = 0",
                "n not in (1, 2, null)",
                "u = repeat('u', 20000)");
        assertThat(answers(load(), conditions)).hasSizeGreaterThan(400).isEqualTo(answers(input, conditions));
    }

    @Test
    void filtersOnEveryKindOfKeyMeanWhatTheyDoInSpark() {
        Dataset<Row> input = spark.range(0, 120, 1, 1)
                .selectExpr(
                        // In UTF-16 the last two would sort the other way round.
                        "element_at(array('', 'a', 'A', '\uFFFD', '\uD83D\uDE00'), int(id % 5) + 1) s",
                        "unhex(element_at(array('', '00', '7F', '80'), int(id % 4) + 1)) b",
                        "id % 3 = 0 flag",
                        "cast(id / 4 - 15 as decimal(6, 2)) price",
                        "date_add(date'1582-10-01', int(id)) day",
                        "timestamp_micros(id - 60) time",
                        "id n");
        save(input, "overwrite", "key", "s, b, flag, price, day, time, n", "buckets", 4);

        List<String> conditions = List.of(
                "s > '\uFFFD'",
                "s = '' and b < x'80'",
                "s like '\uD83D\uDE00%' and b in (x'', x'80') and not flag",
                "s collate utf8_lcase = 'a'",
                "s = 'a' collate utf8_lcase",
                "s < cast(x'FF' as string)",
                "not (s <=> null) and flag",
                "price = -0.25 or price > 14.499",
                "price < 1e-3 and n > 2.5",
                "day between '1582-10-04' and '1582-10-15'",
                "time < timestamp'1970-01-01 00:00:00' and day > timestamp'1582-10-20 12:00:00'",
                "n > 5 and n < 3",
                "n not in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, null)");
        assertThat(answers(load(), conditions)).hasSizeGreaterThan(300).isEqualTo(answers(input, conditions));
    }

    /** One query for all conditions, since a job takes longer than they do. */
    private static List<String> answers(Dataset<Row> rows, List<String> conditions) {
        return text(IntStream.range(0, conditions.size())
                .mapToObj(i -> rows.where(conditions.get(i)).select(lit(i), col("n")))
                .reduce(Dataset::union)
                .orElseThrow());
    }
}
