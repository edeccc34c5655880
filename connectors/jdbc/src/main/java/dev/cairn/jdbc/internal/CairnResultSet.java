package dev.cairn.jdbc.internal;

import dev.cairn.jdbc.internal.session.SqlErrors;
import java.sql.DatabaseMetaData;
import java.sql.ResultSetMetaData;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Calendar;
import java.util.TimeZone;
import org.apache.calcite.avatica.AvaticaResultSet;
import org.apache.calcite.avatica.AvaticaStatement;
import org.apache.calcite.avatica.Meta;
import org.apache.calcite.avatica.QueryState;
import org.jspecify.annotations.Nullable;

/** Adds {@code java.time} and SQLStates to Avatica's result set, and lets go of the version at its end. */
final class CairnResultSet extends AvaticaResultSet {
    /** Null in the results of {@link DatabaseMetaData}. */
    private final @Nullable Cells cells;

    CairnResultSet(
            AvaticaStatement statement,
            QueryState state,
            Meta.Signature signature,
            ResultSetMetaData metaData,
            TimeZone zone,
            Meta.Frame frame)
            throws SQLException {
        super(statement, state, signature, metaData, zone, frame);
        this.cells = frame.rows instanceof Cells rows ? rows : null;
    }

    @Override
    public boolean next() throws SQLException {
        boolean found = SqlErrors.call(super::next);
        if (!found && cells != null) {
            cells.close();
        }
        return found;
    }

    private @Nullable Object value(int column) {
        return cells == null ? null : cells.value(column - 1);
    }

    @Override
    public @Nullable Object getObject(int column) throws SQLException {
        // Reading the cell checks the position, and sets what wasNull() gives.
        if (value(column) instanceof Instant instant && getString(column) != null) {
            return instant.atOffset(ZoneOffset.UTC);
        }
        checkOpen();
        boolean zoned = column >= 1
                && column <= columnMetaDataList.size()
                && columnMetaDataList.get(column - 1).type.id == Types.TIMESTAMP_WITH_TIMEZONE;
        Object standard = zoned ? getString(column) : super.getObject(column);
        if (standard instanceof Timestamp timestamp && value(column) instanceof LocalDateTime exact) {
            timestamp.setNanos(exact.get(ChronoField.NANO_OF_SECOND));
        }
        return standard;
    }

    @Override
    public @Nullable Object getObject(String label) throws SQLException {
        return getObject(findColumn(label));
    }

    @Override
    public <T> @Nullable T getObject(int column, Class<T> type) throws SQLException {
        Object standard = getObject(column);
        if (standard == null) {
            return null;
        }
        Object value = value(column);
        if (type.isInstance(value)) {
            return type.cast(value);
        }
        if (type == String.class) {
            return type.cast(getString(column));
        }
        if (type == Long.class && (value instanceof Integer || value instanceof Short || value instanceof Byte)) {
            return type.cast(getLong(column));
        }
        if (type.isInstance(standard)) {
            return type.cast(standard);
        }
        throw new SQLDataException(
                "column " + column + " holds a " + standard.getClass().getSimpleName() + ", not a "
                        + type.getSimpleName(),
                SqlErrors.BAD_VALUE);
    }

    @Override
    public <T> @Nullable T getObject(String label, Class<T> type) throws SQLException {
        return getObject(findColumn(label), type);
    }

    @Override
    public @Nullable Timestamp getTimestamp(int column) throws SQLException {
        return getTimestamp(column, localCalendar);
    }

    @Override
    public @Nullable Timestamp getTimestamp(int column, Calendar calendar) throws SQLException {
        Object value = getObject(column);
        if (value instanceof OffsetDateTime time) {
            return Timestamp.from(time.toInstant());
        }
        Timestamp timestamp = value == null ? null : super.getTimestamp(column, calendar);
        if (timestamp != null && value(column) instanceof LocalDateTime exact) {
            timestamp.setNanos(exact.get(ChronoField.NANO_OF_SECOND));
        }
        return timestamp;
    }

    @Override
    public @Nullable Timestamp getTimestamp(String label) throws SQLException {
        return getTimestamp(findColumn(label));
    }

    @Override
    public @Nullable Timestamp getTimestamp(String label, Calendar calendar) throws SQLException {
        return getTimestamp(findColumn(label), calendar);
    }

    @Override
    public void close() {
        try {
            super.close();
        } finally {
            if (cells != null) {
                cells.close();
            }
        }
    }
}
