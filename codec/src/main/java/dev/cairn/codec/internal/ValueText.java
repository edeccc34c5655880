package dev.cairn.codec.internal;

import dev.cairn.codec.Type;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Base64;
import java.util.UUID;
import java.util.regex.Pattern;

/** The one exact text form of each scalar: ISO 8601 for dates and times, Base64 for bytes. */
public final class ValueText {
    private static final Pattern UUID_FORM = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private static final Pattern FLOAT_FORM =
            Pattern.compile("NaN|[+-]?(Infinity|(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?)");

    private ValueText() {}

    public static String format(Object value) {
        if (value instanceof byte[] bytes) {
            return Base64.getEncoder().encodeToString(bytes);
        }
        if (value instanceof BigDecimal number && Math.abs((long) number.scale()) <= Limits.DECIMAL_DIGITS) {
            return number.toPlainString();
        }
        return value.toString();
    }

    /**
     * Reads what {@link #format} writes.
     *
     * @throws BadValue if the text is no value of the type
     */
    public static Object parse(Type type, String text) {
        try {
            return Values.scalar(
                    type,
                    switch (type.kind()) {
                        case BOOLEAN ->
                            text.equals("true") || text.equals("false") ? (Object) Boolean.valueOf(text) : text;
                        case INT8, INT16, INT32, INT64 -> (Object) Long.parseLong(text);
                        case FLOAT32 -> inRange(type, text, Float.parseFloat(text));
                        case FLOAT64 -> inRange(type, text, Double.parseDouble(text));
                        case DECIMAL -> new BigDecimal(text);
                        case DATE -> LocalDate.parse(text);
                        case TIME -> LocalTime.parse(text);
                        case TIMESTAMP -> LocalDateTime.parse(text);
                        case INSTANT -> Instant.parse(text);
                        case UUID -> UUID_FORM.matcher(text).matches() ? UUID.fromString(text) : text;
                        case BYTES -> Base64.getDecoder().decode(text);
                        case STRING, LIST, MAP, STRUCT -> text;
                    });
        } catch (IllegalArgumentException | DateTimeException e) {
            throw BadValue.expected(type, text);
        }
    }

    /** Java's parser also takes "12f", hexadecimal and padding, and turns what is too large into infinity. */
    private static Object inRange(Type type, String text, Number parsed) {
        if (!FLOAT_FORM.matcher(text).matches()) {
            throw BadValue.expected(type, text);
        }
        if (Double.isInfinite(parsed.doubleValue()) && !text.endsWith("Infinity")) {
            throw new BadValue(BadValue.show(text) + " is out of range for " + type);
        }
        return parsed;
    }
}
