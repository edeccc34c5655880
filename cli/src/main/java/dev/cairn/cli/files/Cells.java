package dev.cairn.cli.files;

import dev.cairn.cli.files.Dialect.DateOrder;
import dev.cairn.codec.Column;
import dev.cairn.codec.Row;
import dev.cairn.codec.Type;
import dev.cairn.codec.internal.BadValue;
import dev.cairn.codec.internal.ValueText;
import dev.cairn.codec.internal.Values;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns the cells of one column into values of a type, and values into text. */
public final class Cells {
    /** Decimals of this scale or more have room to spare, and are shown without their padding. */
    static final int ROOMY_SCALE = 9;

    private static final Cells EXACT = new Cells('.', null);

    private final char mark;
    private final @Nullable DateOrder order;

    Cells(char mark, @Nullable DateOrder order) {
        this.mark = mark;
        this.order = order;
    }

    /** A value typed on the command line, at a {@code place} that an error names. */
    public static Object parse(Type type, String text, String place) {
        try {
            return type.kind() == Type.Kind.STRING ? text : EXACT.scalar(type, trim(text));
        } catch (BadValue e) {
            throw e.in(place);
        }
    }

    /** The one text of a value, which reads back as that value. Nested values are JSON. */
    public static String text(Object value) {
        if (value instanceof String text) {
            return text;
        } else if (value instanceof Json.Text json) {
            return json.text();
        } else if (value instanceof Json.Digits json) {
            return json.text();
        } else if (value instanceof BigDecimal number && number.scale() >= ROOMY_SCALE) {
            return number.stripTrailingZeros().toPlainString();
        } else if (value instanceof LocalDateTime time) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
        } else if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        }
        return value instanceof Row || value instanceof List || value instanceof Map
                ? Json.format(value)
                : ValueText.format(value);
    }

    /** Strips white space, no-break spaces included. */
    static String trim(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isSpace(text.charAt(start))) {
            start++;
        }
        while (start < end && isSpace(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    private static boolean isSpace(char c) {
        return c == ' ' || ((c < ' ' || c > '~') && (Character.isWhitespace(c) || Character.isSpaceChar(c)));
    }

    static @Nullable Boolean truth(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "t", "yes", "y", "on", "1" -> Boolean.TRUE;
            case "false", "f", "no", "n", "off", "0" -> Boolean.FALSE;
            default -> null;
        };
    }

    /** The cell as a value of the type, or else a {@link BadValue} is thrown. */
    @Nullable
    Object value(Type type, boolean nullable, @Nullable Object cell) {
        Object value = cell == null ? null : value(type, cell);
        if (value == null && !nullable) {
            throw new BadValue("a value is required, found none");
        }
        return value;
    }

    private @Nullable Object value(Type type, Object cell) {
        Type.Kind kind = type.kind();
        if (kind == Type.Kind.STRING) {
            return Values.scalar(type, text(cell));
        }
        if (kind == Type.Kind.BYTES && cell instanceof byte[]) {
            return cell;
        }
        if (kind.isNested() && (cell instanceof List || cell instanceof Map)) {
            return nested(type, cell);
        }
        String text = trim(text(cell));
        if (text.isEmpty() && kind != Type.Kind.BYTES) {
            return null;
        }
        if (kind.isNested()) {
            Object parsed = Json.parse(text);
            return parsed == null ? null : nested(type, parsed);
        }
        return (cell instanceof String || cell instanceof Json.Text ? this : EXACT).scalar(type, text);
    }

    private Object scalar(Type type, String text) {
        Object value = switch (type.kind()) {
            case BOOLEAN -> truth(text);
            case INT8, INT16, INT32, INT64, FLOAT32, FLOAT64, DECIMAL -> number(type, text);
            case DATE, TIME, TIMESTAMP, INSTANT -> moment(type, text);
            default -> exact(type, text);
        };
        if (value == null) {
            throw expected(type, text);
        }
        return value;
    }

    private static @Nullable Object exact(Type type, String text) {
        try {
            return ValueText.parse(type, text);
        } catch (BadValue e) {
            return null;
        }
    }

    private @Nullable Object number(Type type, String text) {
        Numeral numeral = Numeral.read(text, mark);
        if (type.kind() == Type.Kind.FLOAT32 || type.kind() == Type.Kind.FLOAT64) {
            if (numeral == null) {
                Double special = Numeral.nonFinite(text);
                return special == null ? null : Values.scalar(type, special);
            }
            return exact(type, numeral.plain()) instanceof Number number && Double.isFinite(number.doubleValue())
                    ? number
                    : null;
        }
        if (numeral == null) {
            return null;
        }
        if (type.kind() == Type.Kind.DECIMAL) {
            return Values.scalar(type, new BigDecimal(numeral.plain()));
        }
        try {
            return Values.scalar(
                    type,
                    numeral.isInteger()
                            ? Long.parseLong(numeral.plain())
                            : new BigDecimal(numeral.plain()).longValueExact());
        } catch (ArithmeticException | NumberFormatException e) {
            return null;
        }
    }

    private @Nullable Object moment(Type type, String text) {
        Moment moment = Moment.read(text);
        if (moment == null) {
            return exact(type, text);
        }
        Object value =
                order != null ? moment.in(order) : moment.dayFirst() != null ? moment.dayFirst() : moment.monthFirst();
        if (order == null && moment.monthFirst() != null && !moment.monthFirst().equals(value)) {
            throw new BadValue(
                    BadValue.show(text) + " may have the day or the month first; write it as year-month-day");
        }
        if (type.kind() == Type.Kind.TIMESTAMP && value instanceof LocalDate date) {
            return date.atStartOfDay();
        }
        if (type.kind() == Type.Kind.DATE
                && value instanceof LocalDateTime time
                && time.toLocalTime().equals(LocalTime.MIDNIGHT)) {
            return time.toLocalDate();
        }
        return value != null && typeOf(value).equals(type) ? value : null;
    }

    /** The type of a {@link Moment}'s value. */
    static Type typeOf(Object moment) {
        return moment instanceof LocalDate
                ? Type.DATE
                : moment instanceof Instant ? Type.INSTANT : moment instanceof LocalTime ? Type.TIME : Type.TIMESTAMP;
    }

    private static Object nested(Type type, Object cell) {
        if (type instanceof Type.ListType list && cell instanceof List<?> items) {
            return items.stream()
                    .map(item -> EXACT.value(list.element(), list.nullable(), item))
                    .toList();
        }
        if (type instanceof Type.MapType map && cell instanceof Map<?, ?> entries) {
            Map<@Nullable Object, @Nullable Object> values = new LinkedHashMap<>();
            entries.forEach((key, item) ->
                    values.put(EXACT.value(map.key(), false, key), EXACT.value(map.value(), map.nullable(), item)));
            if (values.size() != entries.size()) {
                throw new BadValue(BadValue.show(text(cell)) + " has a key twice");
            }
            return values;
        }
        if (type instanceof Type.StructType struct && cell instanceof Map<?, ?> fields) {
            List<String> names = struct.fields().stream().map(Column::name).toList();
            if (fields.keySet().stream().allMatch(name -> names.contains(text(name)))) {
                return Row.from(
                        names,
                        struct.fields().stream()
                                .map(field -> EXACT.value(field.type(), field.nullable(), fields.get(field.name())))
                                .toList());
            }
        }
        throw expected(type, text(cell));
    }

    private static BadValue expected(Type type, String text) {
        return new BadValue("expected " + type + ", found " + BadValue.show(text));
    }
}
