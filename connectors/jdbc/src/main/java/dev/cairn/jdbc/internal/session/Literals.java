package dev.cairn.jdbc.internal.session;

import static java.util.Objects.requireNonNull;

import dev.cairn.codec.Column;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.jdbc.internal.query.SqlTypes;
import dev.cairn.jdbc.internal.query.SqlValues;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.UUID;
import org.apache.calcite.sql.SqlBasicTypeNameSpec;
import org.apache.calcite.sql.SqlDataTypeSpec;
import org.apache.calcite.sql.SqlDynamicParam;
import org.apache.calcite.sql.SqlLiteral;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNumericLiteral;
import org.apache.calcite.sql.SqlUnknownLiteral;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.util.SqlShuttle;
import org.apache.calcite.util.DateString;
import org.apache.calcite.util.NlsString;
import org.apache.calcite.util.TimeString;
import org.apache.calcite.util.TimestampString;
import org.jspecify.annotations.Nullable;

/**
 * Turns parameters into literals, and literals into values. A statement is planned with its parameters in place, so each
 * keeps its own type, where Calcite would force it into that of the column beside it.
 */
final class Literals {
    private Literals() {}

    static SqlNode bind(SqlNode statement, List<@Nullable Object> parameters) {
        return requireNonNull(statement.accept(new SqlShuttle() {
            @Override
            public SqlNode visit(SqlDynamicParam parameter) {
                return of(parameters.get(parameter.getIndex()), parameter.getParserPosition());
            }
        }));
    }

    private static SqlNode of(@Nullable Object value, SqlParserPos at) {
        if (value == null) {
            return SqlLiteral.createNull(at);
        } else if (value instanceof Boolean flag) {
            return SqlLiteral.createBoolean(flag, at);
        } else if (value instanceof String || value instanceof UUID || value instanceof Character) {
            return SqlLiteral.createCharString(value.toString(), at);
        } else if (value instanceof byte[] bytes) {
            return SqlLiteral.createBinaryString(bytes, at);
        } else if (value instanceof Double || value instanceof Float) {
            double number = ((Number) value).doubleValue();
            return Double.isFinite(number)
                    ? SqlLiteral.createApproxNumeric(Double.toString(number), at)
                    : SqlStdOperatorTable.CAST.createCall(
                            at,
                            of(Double.toString(number), at),
                            new SqlDataTypeSpec(new SqlBasicTypeNameSpec(SqlTypeName.DOUBLE, at), at));
        } else if (value instanceof Number) {
            BigDecimal number = new BigDecimal(value.toString());
            if (Math.abs((long) number.scale()) > SqlTypes.DIGITS) {
                throw new InvalidInputException(
                        "parameter " + number + " has more than " + SqlTypes.DIGITS + " digits");
            }
            SqlNumericLiteral size = SqlLiteral.createExactNumeric(number.abs().toPlainString(), at);
            return number.signum() < 0 ? SqlLiteral.createNegative(size, at) : size;
        } else if (value instanceof LocalDate date) {
            return SqlLiteral.createDate(DateString.fromDaysSinceEpoch(Math.toIntExact(date.toEpochDay())), at);
        } else if (value instanceof LocalTime time) {
            return SqlLiteral.createTime(TimeString.fromMillisOfDay((int) millis(time)), 3, at);
        } else if (value instanceof ZonedDateTime time) {
            return of(time.toLocalDateTime(), at);
        } else if (value instanceof LocalDateTime || value instanceof Instant) {
            SqlTypeName type =
                    value instanceof Instant ? SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE : SqlTypeName.TIMESTAMP;
            return SqlLiteral.createTimestamp(
                    type, TimestampString.fromMillisSinceEpoch(millis((Temporal) value)), 3, at);
        }
        throw SqlErrors.refuse(
                SqlErrors.UNSUPPORTED,
                "a parameter of " + value.getClass() + " can only be a column's whole value in INSERT or UPDATE");
    }

    private static long millis(Temporal value) {
        return ((Number) requireNonNull(SqlValues.toSql(value))).longValue();
    }

    /** Whether {@link #value} can read a node. */
    static boolean isPlain(SqlNode node) {
        if (node instanceof SqlUnknownLiteral literal) {
            return List.of("DATE", "TIME", "TIMESTAMP").contains(literal.tag);
        }
        return node instanceof SqlLiteral literal
                && switch (literal.getTypeName()) {
                    case NULL, BOOLEAN, CHAR, DECIMAL, DOUBLE -> true;
                    default -> false;
                };
    }

    static @Nullable Object value(SqlLiteral literal) {
        if (literal instanceof SqlUnknownLiteral tagged) {
            Type type = Type.parse(tagged.tag);
            return Assignment.convert(Column.required(tagged.tag, type), tagged.getValue());
        }
        return literal.getValue() instanceof NlsString text ? text.getValue() : literal.getValue();
    }
}
