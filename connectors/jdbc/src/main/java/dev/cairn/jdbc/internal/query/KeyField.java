package dev.cairn.jdbc.internal.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.BoundType;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.cairn.codec.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.calcite.avatica.util.ByteString;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.jspecify.annotations.Nullable;

/**
 * The values of one key field that a condition allows. They are worked out in SQL's terms, with every number, date and time
 * as a {@link BigDecimal}, and only then rounded inwards to the field's type. So {@code id < 2.5} is exact on integers.
 */
@SuppressWarnings({"rawtypes", "unchecked"}) // A field's bounds are all of one class, which its type decides.
final class KeyField {
    private static final BigDecimal EXACT_IN_DOUBLE = BigDecimal.valueOf(1L << 53);

    private final Type type;
    private final int input;

    /** {@code input} is the field's position in the rows that conditions refer to, or -1. */
    KeyField(Type type, int input) {
        this.type = type;
        this.input = input;
    }

    static RangeSet<Comparable> all() {
        return TreeRangeSet.<Comparable>create().complement();
    }

    /** Exactly the values for which a condition is true, or null if it is not a matter of this field and constants. */
    @Nullable
    RangeSet<Comparable> allowed(RexNode condition) {
        if (type.equals(Type.BOOLEAN) && condition instanceof RexInputRef ref && ref.getIndex() == input) {
            return TreeRangeSet.create(List.of(Range.<Comparable>singleton(BigDecimal.ONE)));
        }
        if (!(condition instanceof RexCall call)) {
            return null;
        }
        return switch (call.getKind()) {
            case AND, OR, NOT -> combine(call);
            case EQUALS, NOT_EQUALS, LESS_THAN, LESS_THAN_OR_EQUAL, GREATER_THAN, GREATER_THAN_OR_EQUAL -> {
                RexNode left = call.getOperands().get(0);
                RexNode right = call.getOperands().get(1);
                yield left instanceof RexLiteral
                        ? compare(call.getKind().reverse(), right, left)
                        : compare(call.getKind(), left, right);
            }
            default -> null;
        };
    }

    /** Neither keys nor the constants that are taken are null, so logic has two values here. */
    private @Nullable RangeSet<Comparable> combine(RexCall call) {
        RangeSet<Comparable> union = TreeRangeSet.create();
        for (RexNode operand : call.getOperands()) {
            RangeSet<Comparable> values = allowed(operand);
            if (values == null) {
                return null;
            }
            union.addAll(call.isA(SqlKind.AND) ? values.complement() : values);
        }
        return call.isA(SqlKind.OR) ? union : union.complement();
    }

    private @Nullable RangeSet<Comparable> compare(SqlKind kind, RexNode field, RexNode constant) {
        Comparable value = constant instanceof RexLiteral literal && !literal.isNull() ? constant(literal) : null;
        if (value == null || !isField(field)) {
            return null;
        }
        boolean approximate = SqlTypeUtil.isApproximateNumeric(field.getType())
                || SqlTypeUtil.isApproximateNumeric(constant.getType());
        if (approximate
                && !(isInteger()
                        && isDouble(field)
                        && isDouble(constant)
                        && ((BigDecimal) value).abs().compareTo(EXACT_IN_DOUBLE) < 0)) {
            return null;
        }
        if (value instanceof String text
                && !(kind == SqlKind.EQUALS ? UTF_8.newEncoder().canEncode(text) : sortsAlike(text))) {
            return null;
        }
        Range<Comparable> range = switch (kind) {
            case LESS_THAN -> Range.lessThan(value);
            case LESS_THAN_OR_EQUAL -> Range.atMost(value);
            case GREATER_THAN -> Range.greaterThan(value);
            case GREATER_THAN_OR_EQUAL -> Range.atLeast(value);
            default -> Range.singleton(value);
        };
        RangeSet<Comparable> values = TreeRangeSet.create(List.of(range));
        return kind == SqlKind.NOT_EQUALS ? values.complement() : values;
    }

    private static boolean isDouble(RexNode node) {
        return node.getType().getSqlTypeName() != SqlTypeName.REAL;
    }

    /** Calcite orders text by UTF-16 unit and Cairn by code point. They agree about text without high characters. */
    private static boolean sortsAlike(String text) {
        return text.chars().allMatch(c -> c < Character.MIN_SURROGATE);
    }

    /** Whether an expression is the field, at most cast to a type that holds all of its values. */
    private boolean isField(RexNode node) {
        if (node instanceof RexInputRef ref) {
            return ref.getIndex() == input;
        }
        if (!node.isA(SqlKind.CAST)) {
            return false;
        }
        RexNode operand = ((RexCall) node).getOperands().get(0);
        RelDataType from = operand.getType();
        RelDataType to = node.getType();
        boolean keeps = (SqlTypeUtil.isDecimal(from) || SqlTypeUtil.isDecimal(to))
                ? SqlTypeUtil.isExactNumeric(from)
                        && to.getSqlTypeName() == SqlTypeName.DECIMAL
                        && to.getScale() >= from.getScale()
                        && to.getPrecision() - to.getScale() >= from.getPrecision() - from.getScale()
                : SqlTypeUtil.isIntType(from)
                        ? to.getSqlTypeName() == SqlTypeName.DOUBLE
                                || (SqlTypeUtil.isIntType(to) && to.getPrecision() >= from.getPrecision())
                        : from.getSqlTypeName() == to.getSqlTypeName() && from.getPrecision() == to.getPrecision();
        return keeps && isField(operand);
    }

    private @Nullable Comparable constant(RexLiteral literal) {
        SqlTypeName sql = literal.getType().getSqlTypeName();
        return switch (type.kind()) {
            case INT8, INT16, INT32, INT64, DECIMAL -> {
                if (SqlTypeUtil.isApproximateNumeric(literal.getType())) {
                    double value = requireNonNull(literal.getValueAs(Double.class));
                    yield Double.isFinite(value) ? new BigDecimal(value) : null;
                }
                yield SqlTypeUtil.isExactNumeric(literal.getType()) ? literal.getValueAs(BigDecimal.class) : null;
            }
            case BOOLEAN ->
                sql == SqlTypeName.BOOLEAN ? literal.isAlwaysTrue() ? BigDecimal.ONE : BigDecimal.ZERO : null;
            case DATE -> sql == SqlTypeName.DATE ? number(literal, Integer.class) : null;
            case TIME -> sql == SqlTypeName.TIME ? number(literal, Integer.class) : null;
            case TIMESTAMP -> sql == SqlTypeName.TIMESTAMP ? number(literal, Long.class) : null;
            case INSTANT -> sql == SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE ? number(literal, Long.class) : null;
            case STRING -> SqlTypeUtil.isCharacter(literal.getType()) ? literal.getValueAs(String.class) : null;
            case UUID ->
                SqlTypeUtil.isCharacter(literal.getType())
                        ? uuid(requireNonNull(literal.getValueAs(String.class)))
                        : null;
            case BYTES -> literal.getValue() instanceof ByteString bytes ? bytes : null;
            default -> null;
        };
    }

    private static BigDecimal number(RexLiteral literal, Class<? extends Number> as) {
        return BigDecimal.valueOf(requireNonNull(literal.getValueAs(as)).longValue());
    }

    private static @Nullable String uuid(String text) {
        return text.matches("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}") ? text : null;
    }

    /** A run of the field's values, in Cairn's class for them. A null end is open. */
    record Span(
            @Nullable Object low,
            boolean lowIncluded,
            @Nullable Object high,
            boolean highIncluded,
            boolean single) {
        Object value() {
            return requireNonNull(low);
        }
    }

    List<Span> spans(RangeSet<Comparable> values) {
        return values.asRanges().stream()
                .map(this::span)
                .filter(Objects::nonNull)
                .toList();
    }

    private @Nullable Span span(Range<Comparable> range) {
        Comparable low = range.hasLowerBound() ? range.lowerEndpoint() : null;
        Comparable high = range.hasUpperBound() ? range.upperEndpoint() : null;
        boolean lowIncluded = low != null && range.lowerBoundType() == BoundType.CLOSED;
        boolean highIncluded = high != null && range.upperBoundType() == BoundType.CLOSED;
        if (type.equals(Type.STRING) || type.equals(Type.BYTES) || type.equals(Type.UUID)) {
            return new Span(text(low), lowIncluded, text(high), highIncluded, low != null && low.equals(high));
        }
        int scale = type instanceof Type.DecimalType decimal ? decimal.scale() : 0;
        BigDecimal step = BigDecimal.valueOf(1, scale);
        BigDecimal first = low == null
                ? least()
                : least().max(
                                lowIncluded
                                        ? ((BigDecimal) low).setScale(scale, RoundingMode.CEILING)
                                        : ((BigDecimal) low)
                                                .setScale(scale, RoundingMode.FLOOR)
                                                .add(step));
        BigDecimal last = high == null
                ? most()
                : most().min(
                                highIncluded
                                        ? ((BigDecimal) high).setScale(scale, RoundingMode.FLOOR)
                                        : ((BigDecimal) high)
                                                .setScale(scale, RoundingMode.CEILING)
                                                .subtract(step));
        if (first.compareTo(last) > 0) {
            return null;
        }
        boolean toEnd = last.compareTo(most()) == 0;
        Object start = first.compareTo(least()) == 0 ? null : value(first);
        if (type.equals(Type.TIME) || type.equals(Type.TIMESTAMP) || type.equals(Type.INSTANT)) {
            // One of SQL's milliseconds holds many keys.
            return new Span(start, true, toEnd ? null : value(last.add(step)), false, false);
        }
        return first.compareTo(last) == 0
                ? new Span(value(first), true, value(first), true, true)
                : new Span(start, true, toEnd ? null : value(last), true, false);
    }

    private @Nullable Object text(@Nullable Comparable value) {
        return value instanceof ByteString bytes
                ? bytes.getBytes()
                : value instanceof String text && type.equals(Type.UUID) ? UUID.fromString(text) : value;
    }

    private boolean isInteger() {
        return List.of(Type.INT8, Type.INT16, Type.INT32, Type.INT64).contains(type);
    }

    private BigDecimal most() {
        if (type instanceof Type.DecimalType decimal) {
            return new BigDecimal(BigInteger.TEN.pow(decimal.precision()).subtract(BigInteger.ONE), decimal.scale());
        }
        return BigDecimal.valueOf(
                switch (type.kind()) {
                    case BOOLEAN -> 1;
                    case INT8 -> Byte.MAX_VALUE;
                    case INT16 -> Short.MAX_VALUE;
                    case INT32, DATE -> Integer.MAX_VALUE;
                    case TIME -> TimeUnit.DAYS.toMillis(1) - 1;
                    default -> Long.MAX_VALUE;
                });
    }

    private BigDecimal least() {
        return switch (type.kind()) {
            case BOOLEAN, TIME -> BigDecimal.ZERO;
            case DECIMAL -> most().negate();
            default -> most().negate().subtract(BigDecimal.ONE);
        };
    }

    private Object value(BigDecimal number) {
        return switch (type.kind()) {
            case BOOLEAN -> number.signum() != 0;
            case DECIMAL -> number;
            case DATE -> LocalDate.ofEpochDay(number.longValueExact());
            case TIME -> SqlValues.time(number.longValueExact());
            case TIMESTAMP -> SqlValues.timestamp(number.longValueExact());
            case INSTANT -> Instant.ofEpochMilli(number.longValueExact());
            default -> (Object) number.longValueExact();
        };
    }
}
