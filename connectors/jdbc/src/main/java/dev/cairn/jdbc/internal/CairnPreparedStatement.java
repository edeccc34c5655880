package dev.cairn.jdbc.internal;

import dev.cairn.jdbc.internal.session.Session;
import dev.cairn.jdbc.internal.session.SqlErrors;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.Calendar;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.calcite.avatica.AvaticaPreparedStatement;
import org.apache.calcite.avatica.AvaticaResultSetMetaData;
import org.apache.calcite.avatica.ColumnMetaData;
import org.apache.calcite.avatica.Meta;
import org.jspecify.annotations.Nullable;

/** Keeps the parameters whole that Avatica would cut or refuse. */
final class CairnPreparedStatement extends AvaticaPreparedStatement {
    private final Session session;
    private final String sql;

    CairnPreparedStatement(
            CairnConnection connection,
            Meta.StatementHandle handle,
            Meta.Signature signature,
            int type,
            int concurrency,
            int holdability)
            throws SQLException {
        super(connection, handle, signature, type, concurrency, holdability);
        this.session = connection.session();
        this.sql = signature.sql;
    }

    @Override
    public ResultSet executeQuery() throws SQLException {
        CairnStatement.expectQuery(sql);
        return super.executeQuery();
    }

    /** Null for a change, and for a query that cannot be planned without its parameters. */
    @Override
    public @Nullable ResultSetMetaData getMetaData() throws SQLException {
        checkOpen();
        List<ColumnMetaData> columns =
                SqlErrors.call(() -> session.describe(sql).map(Cells::columns).orElse(List.of()));
        return columns.isEmpty()
                ? null
                : new AvaticaResultSetMetaData(
                        this,
                        null,
                        new Meta.Signature(columns, sql, List.of(), Map.of(), Meta.CursorFactory.ARRAY, null));
    }

    @Override
    public void setTimestamp(int index, @Nullable Timestamp value) throws SQLException {
        setTimestamp(index, value, null);
    }

    /** It is an instant or a wall-clock time, whichever its column holds. */
    @Override
    public void setTimestamp(int index, @Nullable Timestamp value, @Nullable Calendar calendar) throws SQLException {
        super.setObject(index, value == null ? null : zoned(value, calendar));
    }

    private static ZonedDateTime zoned(Timestamp value, @Nullable Calendar calendar) {
        if (calendar != null) {
            return value.toInstant().atZone(calendar.getTimeZone().toZoneId());
        }
        // Before 1900 the old calendar classes and java.time disagree, and the wall clock is what was meant.
        ZoneId zone = ZoneId.systemDefault();
        return ZonedDateTime.ofLocal(
                value.toLocalDateTime(), zone, zone.getRules().getOffset(value.toInstant()));
    }

    @Override
    public void setArray(int index, @Nullable Array value) throws SQLException {
        setObject(index, value);
    }

    @Override
    public void setNString(int index, @Nullable String value) throws SQLException {
        setString(index, value);
    }

    @Override
    public void setObject(int index, @Nullable Object value) throws SQLException {
        if (value instanceof Timestamp timestamp) {
            setTimestamp(index, timestamp);
        } else if (value instanceof Array array) {
            Object items = array.getArray();
            super.setObject(
                    index,
                    IntStream.range(0, java.lang.reflect.Array.getLength(items))
                            .mapToObj(i -> java.lang.reflect.Array.get(items, i))
                            .toList());
        } else {
            super.setObject(index, value);
        }
    }

    @Override
    public void setObject(int index, @Nullable Object value, int type) throws SQLException {
        if (value instanceof Temporal
                || value instanceof Timestamp
                || value instanceof UUID
                || value instanceof Array) {
            setObject(index, value);
        } else {
            super.setObject(index, value, type);
        }
    }
}
