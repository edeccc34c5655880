package dev.cairn.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import dev.cairn.Cairn;
import dev.cairn.codec.PrimaryKey;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.StagedTable;
import dev.cairn.table.Store;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.TableOptions;
import dev.cairn.table.WriteMode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Gives the packaged driver jar, and nothing else of Cairn's, to sqlline in another process. */
class SqllineIT {
    @Test
    void listsTablesAndJoinsTwoVersionsOfTheRunways(@TempDir Path directory) throws Exception {
        String data = System.getProperty("cairn.data", "");
        assumeFalse(data.isEmpty(), "set cairn.data to the folder of public data files");
        Path store = directory.resolve("store");
        Map<String, String> before = load(store, Path.of(data, "ourairports-runways-2025-07-30.csv"));
        Map<String, String> after = load(store, Path.of(data, "ourairports-runways-2026-08-22.csv"));
        long both = before.keySet().stream().filter(after::containsKey).count();
        long resurfaced = before.keySet().stream()
                .filter(id -> after.containsKey(id) && !after.get(id).equals(before.get(id)))
                .count();
        assertThat(resurfaced).isPositive();

        Path script = Files.writeString(directory.resolve("script.sql"), """
                !tables
                SELECT COUNT(*) AS kept, COUNT(*) FILTER (WHERE a.surface <> b.surface) AS resurfaced
                FROM "runways@1" a JOIN "runways@2" b ON a.id = b.id;
                !quit
                """);
        Path output = directory.resolve("output.txt");
        Process client = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath(),
                        "sqlline.SqlLine",
                        "-u",
                        "jdbc:cairn:" + store,
                        "-n",
                        "",
                        "-p",
                        "",
                        "--outputformat=csv",
                        "--historyFile=" + directory.resolve("history"),
                        "--run=" + script)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            client.getOutputStream().close();
            assertThat(client.waitFor(5, TimeUnit.MINUTES)).isTrue();
        } finally {
            client.destroyForcibly();
        }
        assertThat(Files.readString(output))
                .contains(
                        "'runways','TABLE'", "'cairn_branches','SYSTEM TABLE'", "'" + both + "','" + resurfaced + "'");
        assertThat(client.exitValue()).isZero();
    }

    private static String classPath() {
        Stream<String> client = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> new File(entry).getName().matches("(sqlline|jline|jansi|jna)-.*"));
        return Stream.concat(Stream.of(System.getProperty("cairn.driver")), client)
                .collect(Collectors.joining(File.pathSeparator));
    }

    /** Commits a file as the next version, and gives its surfaces by id. */
    private static Map<String, String> load(Path location, Path file) throws IOException {
        Map<String, String> surfaces = new HashMap<>();
        try (Store store = Cairn.createStore(location.toString(), StoreOptions.defaults());
                ChangeSet changes = store.begin();
                MappingIterator<Map<String, String>> lines = new CsvMapper()
                        .readerForMapOf(String.class)
                        .with(CsvSchema.emptySchema().withHeader())
                        .readValues(file.toFile())) {
            changes.createTable(
                    "runways",
                    Schema.builder()
                            .required("id", Type.INT64)
                            .required("airport_ident", Type.STRING)
                            .required("surface", Type.STRING)
                            .build(PrimaryKey.primaryKey("id")),
                    TableOptions.defaults());
            StagedTable<Row> rows = changes.stage("runways", WriteMode.REPLACE);
            lines.forEachRemaining(line -> {
                surfaces.put(line.get("id"), line.get("surface"));
                rows.put(Row.of(
                        "id",
                        Long.parseLong(line.get("id")),
                        "airport_ident",
                        line.get("airport_ident"),
                        "surface",
                        line.get("surface")));
            });
            changes.commit();
        }
        return surfaces;
    }
}
