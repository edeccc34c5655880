package dev.cairn.jdbc.internal.query;

import dev.cairn.errors.InvalidInputException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Objects;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlCharStringLiteral;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql2rel.SqlRexConvertlet;
import org.apache.calcite.sql2rel.SqlRexConvertletTable;
import org.apache.calcite.sql2rel.StandardConvertletTable;
import org.apache.calcite.util.NlsString;
import org.apache.calcite.util.TimestampString;
import org.jspecify.annotations.Nullable;

/** Has a query read times as INSERT does: text in ISO 8601, and a time without a zone as one in the JVM's. */
public final class TimeConversions implements SqlRexConvertletTable {
    /** A date, or a date and time with a T or a space between them. */
    public static LocalDateTime timestamp(String text) {
        return text.contains(":")
                ? LocalDateTime.parse(text.replace(' ', 'T'))
                : LocalDate.parse(text).atStartOfDay();
    }

    /** As {@link #timestamp}, with or without an offset. */
    public static OffsetDateTime instant(String text) {
        return text.matches(".*:.*[Z+-].*")
                ? OffsetDateTime.parse(text.replace(' ', 'T'))
                : timestamp(text).atZone(ZoneId.systemDefault()).toOffsetDateTime();
    }

    @Override
    public @Nullable SqlRexConvertlet get(SqlCall call) {
        SqlRexConvertlet standard = StandardConvertletTable.INSTANCE.get(call);
        if (standard == null) {
            return null;
        }
        if (call.getKind() == SqlKind.CAST && call.operand(0) instanceof SqlCharStringLiteral text) {
            return (context, cast) -> {
                RexNode time = literal(
                        context.getRexBuilder(),
                        context.getValidator().getValidatedNodeType(cast),
                        text.getValueAs(String.class));
                return time != null ? time : standard.convertCall(context, cast);
            };
        }
        if (call.isA(SqlKind.BINARY_COMPARISON) || call.getKind() == SqlKind.BETWEEN) {
            return (context, comparison) ->
                    standard.convertCall(context, comparison).accept(new InOneZone(context.getRexBuilder()));
        }
        return standard;
    }

    private static @Nullable RexNode literal(RexBuilder rex, RelDataType type, String text) {
        try {
            return switch (type.getSqlTypeName()) {
                case TIMESTAMP ->
                    rex.makeCast(
                            type,
                            rex.makeTimestampLiteral(millis(timestamp(text).atOffset(ZoneOffset.UTC)), 3));
                case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    rex.makeCast(type, rex.makeTimestampWithLocalTimeZoneLiteral(millis(instant(text)), 3));
                default -> null;
            };
        } catch (DateTimeParseException e) {
            throw new InvalidInputException(
                    "expected a time such as '2025-03-04 13:30:00' or, for an instant, '2025-03-04T13:30:00Z'; found '"
                            + text + "'",
                    e);
        }
    }

    private static TimestampString millis(OffsetDateTime time) {
        return TimestampString.fromMillisSinceEpoch(time.toInstant().toEpochMilli());
    }

    /** Calcite would compare an instant with a wall-clock time as if that were in UTC. */
    private static final class InOneZone extends RexShuttle {
        private final RexBuilder rex;

        InOneZone(RexBuilder rex) {
            this.rex = rex;
        }

        @Override
        public RexNode visitCall(RexCall call) {
            // BETWEEN adds casts of its own.
            if (call.isA(SqlKind.CAST)
                    && call.getOperands().get(0) instanceof RexLiteral text
                    && text.getValue() instanceof NlsString value) {
                return Objects.requireNonNullElse(literal(rex, call.getType(), value.getValue()), call);
            }
            if (!call.isA(SqlKind.BINARY_COMPARISON)
                    || call.getOperands().stream().noneMatch(InOneZone::isInstant)) {
                return super.visitCall(call);
            }
            List<RexNode> operands =
                    visitList(call.getOperands()).stream().map(this::instant).toList();
            return call.clone(call.getType(), operands);
        }

        private static boolean isInstant(RexNode node) {
            return node.getType().getSqlTypeName() == SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE;
        }

        private RexNode instant(RexNode node) {
            if (node.getType().getSqlTypeName() != SqlTypeName.TIMESTAMP) {
                return node;
            }
            RelDataType type = rex.getTypeFactory().createSqlType(SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE, 3);
            return rex.makeCast(
                    rex.getTypeFactory()
                            .createTypeWithNullability(type, node.getType().isNullable()),
                    node);
        }
    }
}
