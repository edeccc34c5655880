package dev.cairn.jdbc.internal.query;

import static java.util.Objects.requireNonNull;

import dev.cairn.codec.Row;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.calcite.avatica.util.ByteString;
import org.apache.calcite.rel.type.RelDataType;
import org.jspecify.annotations.Nullable;

/** Converts values between Cairn's classes and those that Calcite computes with, in which time is whole milliseconds. */
public final class SqlValues {
    private static final long NANOS_PER_MILLI = 1_000_000;

    private SqlValues() {}

    public static LocalTime time(long millis) {
        return LocalTime.ofNanoOfDay(Math.floorMod(millis, TimeUnit.DAYS.toMillis(1)) * NANOS_PER_MILLI);
    }

    public static LocalDateTime timestamp(long millis) {
        return LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), ZoneOffset.UTC);
    }

    public static @Nullable Object toSql(@Nullable Object value) {
        if (value == null || value instanceof Number || value instanceof String) {
            return value;
        } else if (value instanceof LocalDate date) {
            return Math.toIntExact(date.toEpochDay());
        } else if (value instanceof LocalTime time) {
            return (int) (time.toNanoOfDay() / NANOS_PER_MILLI);
        } else if (value instanceof LocalDateTime time) {
            return time.toInstant(ZoneOffset.UTC).toEpochMilli();
        } else if (value instanceof Instant instant) {
            return instant.toEpochMilli();
        } else if (value instanceof UUID) {
            return value.toString();
        } else if (value instanceof byte[] bytes) {
            return new ByteString(bytes);
        } else if (value instanceof List<?> list) {
            return list.stream().map(SqlValues::toSql).toList();
        } else if (value instanceof Map<?, ?> map) {
            Map<@Nullable Object, @Nullable Object> converted = new LinkedHashMap<>();
            map.forEach((key, item) -> converted.put(toSql(key), toSql(item)));
            return converted;
        } else if (value instanceof Row row) {
            return IntStream.range(0, row.names().size())
                    .mapToObj(i -> toSql(row.get(i)))
                    .toArray();
        }
        return value;
    }

    static @Nullable Object fromSql(RelDataType type, @Nullable Object value) {
        if (value == null) {
            return null;
        }
        return switch (type.getSqlTypeName()) {
            case TINYINT -> (Object) ((Number) value).byteValue();
            case SMALLINT -> (Object) ((Number) value).shortValue();
            case INTEGER -> (Object) ((Number) value).intValue();
            case BIGINT -> (Object) ((Number) value).longValue();
            case REAL -> (Object) ((Number) value).floatValue();
            case FLOAT, DOUBLE -> (Object) ((Number) value).doubleValue();
            case DECIMAL ->
                (value instanceof BigDecimal exact ? exact : new BigDecimal(value.toString()))
                        .setScale(type.getScale(), RoundingMode.HALF_UP);
            case DATE -> LocalDate.ofEpochDay(((Number) value).longValue());
            case TIME -> time(((Number) value).longValue());
            case TIMESTAMP -> timestamp(((Number) value).longValue());
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE, TIMESTAMP_TZ -> Instant.ofEpochMilli(((Number) value).longValue());
            case BINARY, VARBINARY -> value instanceof ByteString bytes ? bytes.getBytes() : value;
            case ARRAY, MULTISET ->
                ((List<?>) value)
                        .stream()
                                .map(item -> fromSql(requireNonNull(type.getComponentType()), item))
                                .toList();
            case MAP -> {
                Map<@Nullable Object, @Nullable Object> converted = new LinkedHashMap<>();
                ((Map<?, ?>) value)
                        .forEach((key, item) -> converted.put(
                                fromSql(requireNonNull(type.getKeyType()), key),
                                fromSql(requireNonNull(type.getValueType()), item)));
                yield converted;
            }
            case ROW -> Row.from(type.getFieldNames(), Arrays.asList(fields(type, value)));
            default -> value;
        };
    }

    /** Calcite holds a row as an array or as a list. */
    static Object[] fields(RelDataType type, Object row) {
        List<?> values = row instanceof Object[] array ? Arrays.asList(array) : (List<?>) row;
        return type.getFieldList().stream()
                .map(field -> fromSql(field.getType(), values.get(field.getIndex())))
                .toArray();
    }
}
