package dev.cairn.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the same generated statements on Cairn and on H2. Set {@code cairn.seed} and {@code cairn.steps} to try others. */
class DifferentialTest {
    private static final long SEED = Long.getLong("cairn.seed", 20260822);
    private static final int STEPS = Integer.getInteger("cairn.steps", 300);
    private static final List<String> WORDS = List.of("", "a", "a ", "ab", "b", "B", "é", "日本", "\uFF5E", "😀", "it's");
    private static final List<String> OPERATORS = List.of("=", "=", "=", "<", "<=", ">", ">=", "<>");

    private static final String MANY =
            IntStream.range(4, 40).mapToObj(String::valueOf).collect(Collectors.joining(", "));

    private final Random random = new Random(SEED);
    private final List<Object> parameters = new ArrayList<>();

    @Test
    void agreesWithH2(@TempDir Path directory) throws SQLException {
        System.out.println("seed " + SEED);
        try (Sql cairn = Sql.open(directory, "create=true");
                Sql h2 = new Sql(DriverManager.getConnection("jdbc:h2:mem:"))) {
            String t = "CREATE TABLE t (a INT NOT NULL, b BIGINT NOT NULL, n INT, s VARCHAR, ";
            String u = "CREATE TABLE u (s VARCHAR NOT NULL, d DECIMAL(4, 1) NOT NULL, n INT, ";
            cairn.update(t + "PRIMARY KEY (a, b))");
            cairn.update(u + "PRIMARY KEY (s, d))");
            // H2's indexes force a literal into the column's type, so its keys are kept where no query can use them.
            h2.update(t + "k VARCHAR INVISIBLE GENERATED ALWAYS AS (a || '/' || b) UNIQUE)");
            h2.update(u + "k VARCHAR INVISIBLE GENERATED ALWAYS AS (s || '/' || d) UNIQUE)");
            cairn.connection().setAutoCommit(false);
            h2.connection().setAutoCommit(false);
            int answered = 0;
            for (int step = 0; step < STEPS; step++) {
                parameters.clear();
                boolean change = step < 60 || random.nextInt(4) == 0;
                String statement = step < 60 ? insert() : change ? change() : query();
                List<String> expected = run(h2, statement, change);
                assertThat(run(cairn, statement, change))
                        .as("seed %d, step %d: %s with %s", SEED, step, statement, parameters)
                        .containsExactlyInAnyOrderElementsOf(expected);
                answered += !change && !expected.isEmpty() ? 1 : 0;
                if (step == 59 || (step > 59 && random.nextInt(8) == 0)) {
                    boolean commit = step == 59 || random.nextInt(4) > 0;
                    for (Sql sql : List.of(cairn, h2)) {
                        if (commit) {
                            sql.connection().commit();
                        } else {
                            sql.connection().rollback();
                        }
                    }
                }
            }
            for (String all : List.of("SELECT * FROM t ORDER BY a, b", "SELECT * FROM u ORDER BY s, d")) {
                assertThat(cairn.rows(all)).isEqualTo(h2.rows(all));
            }
            assertThat(answered).as("queries that found rows").isGreaterThan(STEPS / 5);
        }
    }

    private List<String> run(Sql sql, String statement, boolean change) {
        try {
            return change
                    ? List.of("count " + sql.update(statement, parameters.toArray()))
                    : sql.rows(statement, parameters.toArray());
        } catch (SQLException e) {
            if (!"23505".equals(e.getSQLState())) {
                throw new AssertionError("seed " + SEED + ": " + statement + " with " + parameters, e);
            }
            return List.of("duplicate key");
        }
    }

    private String insert() {
        boolean first = random.nextInt(3) > 0;
        StringJoiner rows = new StringJoiner(", ");
        for (int i = random.nextInt(2); i < 2; i++) {
            rows.add(
                    first
                            ? "(" + small() + ", "
                                    + (random.nextInt(12) == 0
                                            ? pick(List.of(Long.MIN_VALUE, Long.MAX_VALUE))
                                            : small())
                                    + ", " + orNull(small()) + ", " + orNull(word()) + ")"
                            : "(" + word() + ", " + small() / 2.0 + ", " + orNull(small()) + ")");
        }
        return "INSERT INTO " + (first ? "t" : "u") + " VALUES " + rows;
    }

    private String change() {
        return switch (random.nextInt(8)) {
            case 0 -> "UPDATE t SET n = n + b / 1000000000000000000 + 1, s = " + orNull(word()) + " WHERE " + onT();
            case 1 -> "UPDATE u SET n = " + orNull(small()) + " WHERE " + onU();
            case 2 -> "DELETE FROM t WHERE a = " + small() + " AND " + onT();
            case 3 -> "DELETE FROM u WHERE s = " + word() + " AND " + onU();
            case 4 -> "UPDATE t SET n = (SELECT MAX(u.n) FROM u WHERE u.s = t.s) WHERE " + onT();
            default -> insert();
        };
    }

    private String query() {
        return switch (random.nextInt(14)) {
            case 8 ->
                "SELECT a, b FROM t WHERE " + number("a") + pick(List.of(" ORDER BY a, b", " ORDER BY a DESC, b DESC"))
                        + " LIMIT 3 OFFSET 1";
            case 9 ->
                "SELECT b, n FROM t WHERE a = " + small() + " ORDER BY b" + pick(List.of("", " DESC")) + " LIMIT 2";
            case 0 ->
                "SELECT a, COUNT(*), COUNT(n), SUM(n), SUM(b), AVG(n), MIN(s) FROM t WHERE " + onT() + " GROUP BY a";
            case 1 ->
                "SELECT t.a, t.b, u.d FROM t " + pick(List.of("", "LEFT")) + " JOIN u ON t.s = u.s WHERE "
                        + number("t.a");
            case 2 -> "SELECT b, s FROM t WHERE " + onT() + " ORDER BY a DESC, b LIMIT 3 OFFSET 1";
            case 3 -> "SELECT COUNT(*) FROM (SELECT n FROM t WHERE " + onT() + " LIMIT 4) x";
            case 4 ->
                "SELECT a, b FROM t WHERE " + number("a") + " AND n " + pick(List.of("", "NOT"))
                        + " IN (SELECT n FROM u WHERE " + onU() + ")";
            case 5, 6, 7 -> "SELECT * FROM u WHERE " + onU();
            default -> "SELECT " + pick(List.of("*", "s", "b, a", "n + 1, a")) + " FROM t WHERE " + onT();
        };
    }

    private String onT() {
        return switch (random.nextInt(8)) {
            case 0 -> number("a");
            case 1 -> number("a") + " OR " + number("b");
            case 2 -> "(a, b) IN ((" + small() + ", " + small() + "), (" + small() + ", " + small() + "))";
            case 3 -> number("a") + " AND " + number("n");
            case 4 -> "NOT (" + number("a") + ") AND " + text("s");
            case 5 -> "a = " + small() + " AND " + number("b") + " AND " + number("b");
            default -> number("a") + " AND " + number("b");
        };
    }

    private String onU() {
        return random.nextBoolean() ? text("s") : text("s") + " AND " + number("d");
    }

    private String number(String column) {
        return switch (random.nextInt(10)) {
            case 0 -> column + pick(List.of(" ", " NOT ")) + "BETWEEN " + constant() + " AND " + constant();
            case 1, 2 ->
                column + pick(List.of(" ", " ", " NOT ")) + "IN (" + small() + ", " + constant() + ", " + constant()
                        + ")";
            case 3 -> column + pick(List.of(" IS NULL", " IS NOT NULL"));
            case 4 -> constant() + " " + pick(OPERATORS) + " " + column;
            case 5 -> column + " " + pick(OPERATORS) + " '" + small() + "'";
            case 6 -> column + pick(List.of(" ", " NOT ")) + "IN (" + small() + ", " + constant() + ", " + MANY + ")";
            default -> column + " " + pick(OPERATORS) + " " + constant();
        };
    }

    private String constant() {
        return switch (random.nextInt(14)) {
            case 0, 1 -> String.valueOf(small() / 4.0);
            case 2 -> small() / 2.0 + "e0";
            case 3 ->
                pick(List.of(
                        "3000000000",
                        "-3000000000",
                        "9223372036854775807",
                        "9223372036854775806.5",
                        "-9223372036854775809"));
            case 4 -> "NULL";
            case 5, 6 -> {
                parameters.add(pick(List.<Object>of(
                        small(), (long) small(), small() / 2.0, BigDecimal.valueOf(small() * 5L, 1), 1L << 40)));
                yield "?";
            }
            default -> String.valueOf(small());
        };
    }

    private String text(String column) {
        return random.nextInt(4) == 0
                ? column + " IN (" + word() + ", " + word() + ")"
                : column + " " + pick(OPERATORS) + " " + word();
    }

    private int small() {
        return random.nextInt(11) - 5;
    }

    private String word() {
        return "'" + pick(WORDS).replace("'", "''") + "'";
    }

    private Object orNull(Object value) {
        return random.nextInt(4) == 0 ? "NULL" : value;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
