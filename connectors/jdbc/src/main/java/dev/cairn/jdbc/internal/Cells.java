package dev.cairn.jdbc.internal;

import dev.cairn.jdbc.internal.query.SqlValues;
import dev.cairn.jdbc.internal.session.Outcome;
import java.sql.ResultSetMetaData;
import java.sql.Types;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.calcite.avatica.ColumnMetaData;
import org.apache.calcite.avatica.ColumnMetaData.Rep;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.sql.type.SqlTypeName;
import org.jspecify.annotations.Nullable;

/** A query's rows in the form that Avatica's getters read. It is iterated once. */
final class Cells implements Iterable<Object>, AutoCloseable {
    private final Outcome.Rows rows;
    private final long maxRows;
    private Object @Nullable [] current;

    Cells(Outcome.Rows rows, long maxRows) {
        this.rows = rows;
        this.maxRows = maxRows;
    }

    static List<ColumnMetaData> columns(RelDataType row) {
        return row.getFieldList().stream()
                .map(field -> describe(field.getIndex(), field.getName(), field.getType()))
                .toList();
    }

    static ColumnMetaData describe(int index, String name, RelDataType type) {
        SqlTypeName sql = type.getSqlTypeName();
        ColumnMetaData.AvaticaType avatica = switch (sql) {
            case BOOLEAN -> scalar(sql, Rep.BOOLEAN);
            case TINYINT -> scalar(sql, Rep.BYTE);
            case SMALLINT -> scalar(sql, Rep.SHORT);
            case INTEGER, DATE, TIME -> scalar(sql, Rep.INTEGER);
            case BIGINT, TIMESTAMP -> scalar(sql, Rep.LONG);
            case REAL -> scalar(sql, Rep.FLOAT);
            case FLOAT, DOUBLE -> scalar(sql, Rep.DOUBLE);
            case DECIMAL -> scalar(sql, Rep.OBJECT);
            case CHAR, VARCHAR -> scalar(SqlTypeName.VARCHAR, Rep.STRING);
            case BINARY, VARBINARY -> scalar(SqlTypeName.VARBINARY, Rep.BYTE_STRING);
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                ColumnMetaData.scalar(Types.TIMESTAMP_WITH_TIMEZONE, sql.getSpaceName(), Rep.STRING);
            case ARRAY, MULTISET ->
                ColumnMetaData.array(ColumnMetaData.scalar(Types.JAVA_OBJECT, "ANY", Rep.OBJECT), "ARRAY", Rep.ARRAY);
            default -> ColumnMetaData.scalar(Types.OTHER, sql.getSpaceName(), Rep.OBJECT);
        };
        int precision = Math.max(0, type.getPrecision());
        int nullable = type.isNullable() ? ResultSetMetaData.columnNullable : ResultSetMetaData.columnNoNulls;
        String className = avatica.id == Types.TIMESTAMP_WITH_TIMEZONE
                ? OffsetDateTime.class.getName()
                : avatica.columnClassName();
        return new ColumnMetaData(
                index,
                false,
                true,
                true,
                false,
                nullable,
                true,
                precision,
                name,
                name,
                "",
                precision,
                Math.max(0, type.getScale()),
                "",
                "",
                avatica,
                true,
                false,
                false,
                className);
    }

    private static ColumnMetaData.AvaticaType scalar(SqlTypeName type, Rep rep) {
        return ColumnMetaData.scalar(type.getJdbcOrdinal(), type.getName(), rep);
    }

    /** A value of the current row, in Cairn's class for its type. */
    @Nullable
    Object value(int index) {
        return current == null || index < 0 || index >= current.length ? null : current[index];
    }

    @Override
    public Iterator<Object> iterator() {
        return new Iterator<>() {
            private long count;

            @Override
            public boolean hasNext() {
                return count < maxRows && rows.values().hasNext();
            }

            @Override
            public Object next() {
                count++;
                current = rows.values().next();
                return Arrays.stream(current).map(Cells::cell).toArray();
            }
        };
    }

    private static @Nullable Object cell(@Nullable Object value) {
        if (value instanceof Instant) {
            return value.toString();
        }
        return value instanceof java.time.temporal.Temporal || value instanceof byte[] ? SqlValues.toSql(value) : value;
    }

    @Override
    public void close() {
        rows.close();
    }
}
