package dev.cairn.jdbc.internal;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.InvalidInputException;
import dev.cairn.jdbc.internal.query.SqlValues;
import dev.cairn.jdbc.internal.session.Command;
import dev.cairn.jdbc.internal.session.Outcome;
import dev.cairn.jdbc.internal.session.SqlErrors;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.calcite.avatica.AvaticaParameter;
import org.apache.calcite.avatica.AvaticaStatement;
import org.apache.calcite.avatica.QueryState;
import org.apache.calcite.avatica.remote.TypedValue;
import org.jspecify.annotations.Nullable;

/** Runs Avatica's statements in the session. A result is one frame, whose rows are read as they are asked for. */
final class StatementMeta extends CatalogMeta {
    StatementMeta(CairnConnection connection) {
        super(connection);
    }

    @Override
    public StatementHandle prepare(ConnectionHandle connectionHandle, String sql, long maxRows) {
        List<AvaticaParameter> parameters = IntStream.rangeClosed(
                        1, Command.parse(sql).parameterCount())
                .mapToObj(i -> new AvaticaParameter(true, 0, 0, Types.OTHER, "ANY", Object.class.getName(), "?" + i))
                .toList();
        StatementHandle handle = createStatement(connectionHandle);
        handle.signature = new Signature(List.of(), sql, parameters, Map.of(), CursorFactory.ARRAY, null);
        return handle;
    }

    @Override
    @Deprecated
    @SuppressWarnings("InlineMeSuggester") // Only Avatica could call it.
    public ExecuteResult prepareAndExecute(StatementHandle handle, String sql, long maxRows, PrepareCallback callback) {
        return prepareAndExecute(handle, sql, maxRows, -1, callback);
    }

    @Override
    public ExecuteResult prepareAndExecute(
            StatementHandle handle, String sql, long maxRows, int frameRows, PrepareCallback callback) {
        try {
            callback.clear();
            MetaResultSet result = run(handle, sql, List.of());
            callback.assign(result.signature, result.firstFrame, result.updateCount);
            callback.execute();
            return new ExecuteResult(List.of(result));
        } catch (SQLException e) {
            throw SqlErrors.unchecked(e);
        }
    }

    @Override
    @Deprecated
    @SuppressWarnings("InlineMeSuggester") // Only Avatica could call it.
    public ExecuteResult execute(StatementHandle handle, List<TypedValue> parameters, long maxRows) {
        return execute(handle, parameters, -1);
    }

    @Override
    public ExecuteResult execute(StatementHandle handle, List<TypedValue> parameters, int frameRows) {
        return new ExecuteResult(List.of(run(handle, preparedSql(handle), parameters)));
    }

    @Override
    public ExecuteBatchResult prepareAndExecuteBatch(StatementHandle handle, List<String> statements) {
        return batch(statements.size(), i -> session().execute(statements.get(i), List.of()));
    }

    @Override
    public ExecuteBatchResult executeBatch(StatementHandle handle, List<List<TypedValue>> parameters) {
        return batch(parameters.size(), i -> session().execute(preparedSql(handle), values(parameters.get(i))));
    }

    private static ExecuteBatchResult batch(int size, IntFunction<Outcome> statement) {
        long[] counts = new long[size];
        for (int i = 0; i < size; i++) {
            try {
                Outcome outcome = statement.apply(i);
                if (outcome instanceof Outcome.Rows rows) {
                    rows.close();
                    throw new InvalidInputException("a batch cannot hold a query");
                }
                counts[i] = count(outcome);
            } catch (RuntimeException e) {
                SQLException cause = SqlErrors.translate(e);
                throw SqlErrors.unchecked(new BatchUpdateException(
                        cause.getMessage(), cause.getSQLState(), 0, Arrays.copyOf(counts, i), cause));
            }
        }
        return new ExecuteBatchResult(counts);
    }

    private MetaResultSet run(StatementHandle handle, String sql, List<TypedValue> parameters) {
        long maxRows = maxRows(handle);
        Outcome outcome = session().execute(sql, values(parameters));
        if (!(outcome instanceof Outcome.Rows rows)) {
            return MetaResultSet.count(handle.connectionId, handle.id, count(outcome));
        }
        Cells cells = new Cells(rows, maxRows);
        Signature signature = new Signature(
                Cells.columns(rows.type()), sql, List.of(), Map.of(), CursorFactory.ARRAY, StatementType.SELECT);
        return MetaResultSet.create(handle.connectionId, handle.id, false, signature, new Frame(0, true, cells));
    }

    private static long count(Outcome outcome) {
        return outcome instanceof Outcome.Count count ? count.rows() : 0;
    }

    private AvaticaStatement statement(StatementHandle handle) {
        return requireNonNull(connection.statementMap.get(handle.id));
    }

    private String preparedSql(StatementHandle handle) {
        return statement(handle).handle.signature.sql;
    }

    private long maxRows(StatementHandle handle) {
        try {
            long rows = statement(handle).getLargeMaxRows();
            return rows > 0 ? rows : Long.MAX_VALUE;
        } catch (SQLException e) {
            throw SqlErrors.unchecked(e);
        }
    }

    private static List<@Nullable Object> values(List<TypedValue> parameters) {
        List<@Nullable Object> values = new ArrayList<>();
        for (TypedValue parameter : parameters) {
            if (parameter == null) {
                throw SqlErrors.refuse(SqlErrors.UNSET_PARAMETER, "parameter " + (values.size() + 1) + " is not set");
            }
            values.add(parameter.value == null ? null : value(parameter));
        }
        return values;
    }

    /** Avatica holds JDBC's dates and times as numbers on the wall clock. */
    private static Object value(TypedValue parameter) {
        return switch (parameter.type) {
            case JAVA_SQL_DATE -> LocalDate.ofEpochDay(((Number) parameter.value).longValue());
            case JAVA_SQL_TIME -> SqlValues.time(((Number) parameter.value).longValue());
            case JAVA_SQL_TIMESTAMP, JAVA_UTIL_DATE -> SqlValues.timestamp(((Number) parameter.value).longValue());
            case BYTE_STRING -> Base64.getDecoder().decode((String) parameter.value);
            default -> parameter.value instanceof OffsetDateTime time ? time.toInstant() : parameter.value;
        };
    }

    @Override
    public Frame fetch(StatementHandle handle, long offset, int rows) {
        return Frame.EMPTY;
    }

    @Override
    public boolean syncResults(StatementHandle handle, QueryState state, long offset) {
        return false;
    }

    @Override
    public void closeStatement(StatementHandle handle) {
        // Only its result set holds anything, and Avatica closes that.
    }

    @Override
    public void commit(ConnectionHandle handle) {
        session().commit();
    }

    @Override
    public void rollback(ConnectionHandle handle) {
        session().rollback();
    }

    @Override
    public void closeConnection(ConnectionHandle handle) {
        session().close();
    }
}
