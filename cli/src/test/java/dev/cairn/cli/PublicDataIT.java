package dev.cairn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import dev.cairn.Cairn;
import dev.cairn.codec.Key;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.Scan;
import dev.cairn.table.TableReader;
import dev.cairn.table.View;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built command imports real files into four shards, and this process reads every row back. */
class PublicDataIT {
    @TempDir
    Path directory;

    @Test
    void runways() throws Exception {
        BuiltCommand cairn = new BuiltCommand(directory);
        Path older = Outcome.data("ourairports-runways-2025-07-30.csv");
        Path newer = Outcome.data("ourairports-runways-2026-08-22.csv");
        cairn.run("import", "s", "t", older, "--key", "id", "--shards", 4).succeeds();
        check(older, "", 46_989, Comparator.comparingLong(row -> row.getLong("id")), "le_ident", "he_latitude_deg");
        assertThat(cairn.run("import", "s", "t", newer, "--mode", "replace", "--format", "csv")
                        .succeeds())
                .endsWith("created,2,1199,5544,4");
        check(newer, "", 48_184, Comparator.comparingLong(row -> row.getLong("id")), "airport_ident", "length_ft");
    }

    @Test
    void weather() throws Exception {
        Path file = Outcome.data("nycflights13-weather.csv");
        Outcome outcome = new BuiltCommand(directory)
                .run(
                        "import",
                        "s",
                        "t",
                        file,
                        "--key",
                        "origin,time_hour",
                        "--bucket-key",
                        "origin,time_hour",
                        "--null",
                        "NA",
                        "--shards",
                        4);
        outcome.succeeds();
        assertThat(outcome.err())
                .contains("pressure decimal", "wind_gust decimal", "wind_dir int64", "time_hour instant");
        check(
                file,
                "NA",
                26_115,
                Comparator.<Row, String>comparing(row -> row.getString("origin"))
                        .thenComparing(row -> row.get("time_hour", Instant.class)),
                "wind_gust",
                "pressure");
    }

    private void check(Path file, String nullText, int count, Comparator<Row> keyOrder, String first, String second)
            throws IOException {
        try (GlobalReader reader = Cairn.read(directory.resolve("s").toString());
                View view = reader.view()) {
            assertThat(view.version().shards())
                    .hasSize(4)
                    .allMatch(shard -> shard.snapshotId().isPresent());
            TableReader<Row> table = view.table("t");
            TableReader<Row> projected = table.project(first, second);
            List<Row> rows = parse(file, nullText, table.schema());
            assertThat(rows).hasSize(count);
            List<Key> keys = rows.stream().map(table::keyOf).toList();
            List<Optional<Row>> together = table.multiGet(keys);
            for (int i = 0; i < count; i++) {
                Row row = rows.get(i);
                assertThat(table.get(keys.get(i)).orElse(null)).isEqualTo(row);
                assertThat(together.get(i).orElse(null)).isEqualTo(row);
                assertThat(projected.get(keys.get(i)).orElse(null))
                        .isEqualTo(Row.of(first, row.get(first), second, row.get(second)));
            }
            assertThat(table.scan(Scan.all()).toList())
                    .isEqualTo(rows.stream().sorted(keyOrder).toList());
        }
    }

    /** Reads the file without the command's code. A value that its column's type would alter throws. */
    private static List<Row> parse(Path file, String nullText, Schema schema) throws IOException {
        try (MappingIterator<Map<String, String>> records = new CsvMapper()
                .readerFor(Map.class)
                .with(CsvSchema.emptySchema().withHeader())
                .readValues(file.toFile())) {
            return records.readAll().stream()
                    .map(cells -> {
                        assertThat(cells).hasSameSizeAs(schema.columns());
                        return Row.from(
                                schema.names(),
                                schema.columns().stream()
                                        .map(column -> cells.get(column.name()).equals(nullText)
                                                ? null
                                                : value(column.type(), cells.get(column.name())))
                                        .toList());
                    })
                    .toList();
        }
    }

    private static Object value(Type type, String text) {
        if (type instanceof Type.DecimalType decimal) {
            return new BigDecimal(text).setScale(decimal.scale(), RoundingMode.UNNECESSARY);
        }
        Object value =
                type.equals(Type.INT64) ? Long.valueOf(text) : type.equals(Type.INSTANT) ? Instant.parse(text) : text;
        assertThat(value.toString()).isEqualTo(text);
        return value;
    }
}
