package dev.cairn.cli;

import static dev.cairn.cli.Outcome.cairn;
import static dev.cairn.cli.Outcome.piped;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cairn.Cairn;
import dev.cairn.table.StoreWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqlTest {
    @TempDir
    Path directory;

    private Path store;

    @BeforeEach
    void createTable() {
        store = directory.resolve("store");
        piped("id,name,total,day\n1,東京,1.50,2025-03-04\n2,,2,\n", "import", store, "t", "-", "--key", "id")
                .succeeds();
    }

    private Outcome sql(Object... args) {
        return cairn(Stream.concat(Stream.of("sql", store), Stream.of(args)).toArray());
    }

    private List<String> ids() {
        return cairn("scan", store, "t", "--columns", "id", "--format", "csv").succeeds();
    }

    @Test
    void printsRowsAsScanDoes() {
        for (String format : List.of("table", "csv", "json")) {
            assertThat(sql("SELECT * FROM t ORDER BY id", "--format", format).succeeds())
                    .isEqualTo(cairn("scan", store, "t", "--format", format).succeeds());
        }
        assertThat(sql("SELECT a.id, b.id FROM t a JOIN t b ON a.id < b.id", "--format", "json")
                        .succeeds())
                .containsExactly("{\"id\":1,\"id_2\":2}");
    }

    @Test
    void aChangeIsACommit() {
        assertThat(sql("DELETE FROM t WHERE id = 2", "--format", "json", "-m", "Tidy", "--commit-id", "once")
                        .succeeds())
                .containsExactly(
                        "{\"outcome\":\"created\",\"version\":2,\"inserted\":0,\"updated\":0,\"deleted\":1,\"rows\":1}");
        assertThat(sql("DELETE FROM t WHERE id = 2", "--format", "csv", "--commit-id", "once")
                        .out())
                .contains("created,2,");
        assertThat(sql("DELETE FROM t WHERE id = 2", "--format", "csv").out()).contains("unchanged,2,");
        assertThat(cairn("log", store).out()).contains("Tidy");
        sql("INSERT INTO cairn_branches (name, head_version) VALUES ('trial', 1)")
                .succeeds();
        sql("DELETE FROM t WHERE id = 1", "--branch", "trial").succeeds();
        assertThat(sql("SELECT id FROM t", "--at", "trial", "--format", "csv").succeeds())
                .containsExactly("id", "2");
        assertThat(ids()).containsExactly("id", "1");
    }

    @Test
    void failsAsOtherCommandsDo() {
        sql("SELEC 1").fails(2, "syntax error");
        sql("SELECT nope FROM t").fails(2, "nope");
        sql("SELECT 1 / (id - 1) FROM t").fails(2, "zero");
        sql("INSERT INTO t (id) VALUES (3), (1)").fails(2, "already");
        sql("DELETE FROM t", "--read-only").fails(2, "read-only");
        sql("DELETE FROM t", "--at", 1).fails(2, "version 1");
        sql("--commit-id", "once").fails(2, "STATEMENT");
        sql("UPDATE t SET name = 'x'").succeeds();
        sql("DELETE FROM t", "--expect", 1).fails(3, "'t'");
        try (StoreWriter writer = Cairn.open(store.toString())) {
            assertThat(writer.tableNames()).containsExactly("t");
            sql("DELETE FROM t").fails(3, "claim");
        }
        cairn("freeze", store).succeeds();
        sql("DELETE FROM t").fails(3, "frozen");
        assertThat(ids()).containsExactly("id", "1", "2");
    }

    @Test
    void onlyASoundCreateTableCreatesAStore() {
        Path other = directory.resolve("other");
        cairn("sql", other, "SELECT 1").fails(2, "no store");
        cairn("sql", other, "CREATE TABLE u (id WHAT PRIMARY KEY)").fails(2, "WHAT");
        assertThat(directory.toFile().list()).containsExactly("store");
        assertThat(piped(
                                "CREATE TABLE u (id INT PRIMARY KEY); INSERT INTO u VALUES (7); SELECT * FROM u",
                                "sql",
                                other,
                                "--format",
                                "json")
                        .succeeds())
                .endsWith("{\"id\":7}");
    }

    @Test
    void aScriptStopsAtItsFirstError() {
        String script = """
                BEGIN; -- one version; really
                INSERT INTO t (id, name) VALUES (3, 'a;
                b'); /* ;
                */ DELETE FROM t WHERE id = 1;
                COMMIT;
                BEGIN;
                DELETE FROM t;
                SELECT nope FROM t;
                COMMIT;
                """;
        piped(script, "sql", store).fails(2, "nope", "line 8");
        assertThat(cairn("diff", store, "t", 1, 2, "--summary", "--format", "csv")
                        .succeeds())
                .endsWith("1,0,1");
        assertThat(cairn("get", store, "t", 3, "--format", "json").out()).contains("\"a;\\nb\"");
        piped("BEGIN; DELETE FROM t;", "sql", store).fails(2, "without COMMIT");
        piped("BEGIN; DELETE FROM t; ROLLBACK;\nquit\nDELETE FROM t;", "sql", store)
                .succeeds();
        assertThat(ids()).containsExactly("id", "2", "3");
    }
}
