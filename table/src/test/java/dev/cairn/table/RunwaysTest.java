package dev.cairn.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.cairn.Cairn;
import dev.cairn.codec.Column;
import dev.cairn.codec.PrimaryKey;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two releases of OurAirports' runways, a year apart, with every column as text. */
class RunwaysTest {
    private static final String TABLE = "runways";
    private static final ChangeCounts YEAR = new ChangeCounts(1199, 5544, 4);
    private static final Pattern FIELD = Pattern.compile("(?:^|,)(?:\"((?:[^\"]|\"\")*)\"|([^,]*))");

    @Test
    void replacingOneReleaseWithTheNext(@TempDir Path directory) throws IOException {
        String data = System.getProperty("cairn.data", "");
        assumeFalse(data.isEmpty(), "set cairn.data to the folder with the runways");
        Map<String, Row> older = parse(Path.of(data, "ourairports-runways-2025-07-30.csv"));
        Map<String, Row> newer = parse(Path.of(data, "ourairports-runways-2026-08-22.csv"));
        try (Store store = Cairn.createStore(
                directory.toString(), StoreOptions.defaults().shards(2).sortMemory(1 << 20))) {
            assertThat(replace(store, older).counts()).contains(new ChangeCounts(46_989, 0, 0));
            assertThat(replace(store, newer))
                    .isEqualTo(new CommitResult(CommitResult.Outcome.CREATED, 2, Optional.of(YEAR)));
            assertThat(replace(store, newer).outcome()).isEqualTo(CommitResult.Outcome.UNCHANGED);
            assertThat(store.rollback(Ref.version(1), CommitOptions.defaults()).version())
                    .isEqualTo(3);
            try (View first = store.view(Ref.version(1));
                    View second = store.view(Ref.version(2));
                    View restored = store.view(Ref.MAIN)) {
                assertThat(second.diff(first, TABLE).counts()).isEqualTo(YEAR);
                for (Change<Row> change : second.diff(first, TABLE).changes().toList()) {
                    String id = (String) change.key().parts().get(0);
                    assertThat(change.before().orElse(null)).isEqualTo(older.get(id));
                    assertThat(change.after().orElse(null)).isEqualTo(newer.get(id));
                }
                assertThat(byId(second.table(TABLE))).isEqualTo(newer);
                assertThat(byId(restored.table(TABLE))).isEqualTo(older);
                checkLineage(older, newer, lineage(first), lineage(second));
                assertThat(lineage(restored)).isEqualTo(lineage(first));
            }
            assertThat(store.verify().problems()).isEmpty();
        }
    }

    private static void checkLineage(
            Map<String, Row> older, Map<String, Row> newer, Map<String, Row> before, Map<String, Row> after) {
        Set<Object> rowIds =
                before.values().stream().map(row -> row.get(Column.ROW_ID)).collect(Collectors.toSet());
        assertThat(rowIds).hasSize(older.size());
        newer.forEach((id, row) -> {
            Row lineage = after.get(id);
            if (older.containsKey(id)) {
                assertThat(lineage.get(Column.ROW_ID)).isEqualTo(before.get(id).get(Column.ROW_ID));
            } else {
                assertThat(rowIds.add(lineage.get(Column.ROW_ID)))
                        .as("runway %s has a new row id", id)
                        .isTrue();
            }
            assertThat(lineage.getLong(Column.CREATED_VERSION)).isEqualTo(older.containsKey(id) ? 1 : 2);
            assertThat(lineage.getLong(Column.UPDATED_VERSION)).isEqualTo(row.equals(older.get(id)) ? 1 : 2);
        });
    }

    private static CommitResult replace(Store store, Map<String, Row> rows) {
        Schema.Builder schema = Schema.builder();
        rows.values().iterator().next().names().forEach(name -> schema.required(name, Type.STRING));
        try (ChangeSet changes = store.begin()) {
            changes.createTable(
                    TABLE,
                    schema.build(PrimaryKey.primaryKey("id")),
                    TableOptions.defaults().lineage(true));
            rows.values().forEach(changes.stage(TABLE, WriteMode.REPLACE)::put);
            return changes.commit();
        }
    }

    private static Map<String, Row> lineage(View view) {
        return byId(view.table(TABLE).project("id", Column.ROW_ID, Column.CREATED_VERSION, Column.UPDATED_VERSION));
    }

    private static Map<String, Row> byId(TableReader<Row> table) {
        return byId(table.scan(Scan.all().byBucket()).toList().stream());
    }

    private static Map<String, Row> byId(Stream<Row> rows) {
        return rows.collect(Collectors.toMap(row -> row.getString("id"), row -> row));
    }

    /** No field of these files spans lines. */
    private static Map<String, Row> parse(Path file) throws IOException {
        List<List<String>> lines = Files.readAllLines(file, UTF_8).stream()
                .map(line -> FIELD.matcher(line)
                        .results()
                        .map(field -> field.group(1) == null
                                ? field.group(2)
                                : field.group(1).replace("\"\"", "\""))
                        .toList())
                .toList();
        return byId(lines.stream().skip(1).map(fields -> Row.from(lines.get(0), fields)));
    }
}
