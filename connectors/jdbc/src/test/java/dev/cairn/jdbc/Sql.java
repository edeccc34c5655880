package dev.cairn.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.assertj.core.api.AbstractThrowableAssert;

/** A connection, with the brevity that tests want. */
record Sql(Connection connection) implements AutoCloseable {
    static Sql open(Path store, String properties) throws SQLException {
        return new Sql(DriverManager.getConnection("jdbc:cairn:" + store + ";" + properties));
    }

    PreparedStatement prepare(String sql, Object... parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        return statement;
    }

    int update(String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = prepare(sql, parameters)) {
            return statement.executeUpdate();
        }
    }

    List<String> rows(String sql, Object... parameters) throws SQLException {
        try (PreparedStatement statement = prepare(sql, parameters)) {
            return text(statement.executeQuery());
        }
    }

    String plan(String sql, Object... parameters) throws SQLException {
        return String.join("\n", rows("EXPLAIN " + sql, parameters));
    }

    AbstractThrowableAssert<?, ?> refuses(String state, String sql) {
        return assertThatThrownBy(
                        () -> {
                            try (Statement statement = connection.createStatement()) {
                                if (statement.execute(sql)) {
                                    text(statement.getResultSet());
                                }
                            }
                        },
                        "%s",
                        sql)
                .isInstanceOfSatisfying(
                        SQLException.class,
                        e -> assertThat(e.getSQLState()).as("%s: %s", sql, e).isEqualTo(state));
    }

    /** Each row as its values between bars, with numbers in one spelling. All columns, unless some are named. */
    static List<String> text(ResultSet results, String... columns) throws SQLException {
        try (results) {
            List<String> rows = new ArrayList<>();
            int width =
                    columns.length > 0 ? columns.length : results.getMetaData().getColumnCount();
            while (results.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int i = 0; i < width; i++) {
                    Object value = columns.length > 0 ? results.getObject(columns[i]) : results.getObject(i + 1);
                    row.add(
                            value instanceof Number
                                    ? new BigDecimal(value.toString())
                                            .stripTrailingZeros()
                                            .toPlainString()
                                    : String.valueOf(value));
                }
                rows.add(row.toString());
            }
            return rows;
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
