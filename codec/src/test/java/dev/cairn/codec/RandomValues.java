package dev.cairn.codec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Seeded types and values that favour the extremes. Each value has the class that its kind names. */
final class RandomValues {
    static final List<Type> KEY_TYPES = Stream.of(
                    "boolean int8 int16 int32 int64 date time timestamp instant uuid string bytes",
                    "decimal(1,0) decimal(12,2) decimal(18,18) decimal(19,0) decimal(38,9)")
            .flatMap(line -> Arrays.stream(line.split(" ", -1)))
            .map(Type::parse)
            .toList();

    private static final int[] CODE_POINTS = {
        0, 1, 'a', 'b', 0x7F, 0x80, 0xFF, 0xD7FF, 0xE000, 0xFFFD, 0x1F600, 0x10FFFF
    };
    private static final byte[] BYTES = {0, 1, 2, 0x7F, -128, -2, -1};
    private static final double[] FLOATS = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, 1e300};

    final Random random;

    RandomValues(long seed) {
        System.out.println("seed " + seed);
        random = new Random(seed);
    }

    Type keyType() {
        return KEY_TYPES.get(random.nextInt(KEY_TYPES.size()));
    }

    Type type(int depth) {
        return switch (random.nextInt(depth == 0 ? 7 : 10)) {
            case 0 -> random.nextBoolean() ? Type.FLOAT32 : Type.FLOAT64;
            case 1 -> Type.STRING;
            case 7 -> new Type.ListType(type(depth - 1), random.nextBoolean());
            case 8 -> new Type.MapType(keyType(), type(depth - 1), random.nextBoolean());
            case 9 -> new Type.StructType(columns(1 + random.nextInt(4), depth - 1));
            default -> keyType();
        };
    }

    List<Column> columns(int count, int depth) {
        return IntStream.range(0, count)
                .mapToObj(i ->
                        new Column((i % 3 == 2 ? "a `b`, <\u00e9>" : "c") + i, type(depth), random.nextBoolean(), null))
                .toList();
    }

    Object value(Type type, boolean nullable) {
        return nullable && random.nextInt(4) == 0 ? null : value(type);
    }

    Object value(Type type) {
        return switch (type.kind()) {
            case BOOLEAN -> (Object) random.nextBoolean();
            case INT8 -> (Object) (byte) between(Byte.MIN_VALUE, Byte.MAX_VALUE);
            case INT16 -> (Object) (short) between(Short.MIN_VALUE, Short.MAX_VALUE);
            case INT32 -> (Object) (int) between(Integer.MIN_VALUE, Integer.MAX_VALUE);
            case INT64 -> (Object) anyLong();
            case FLOAT32 -> (Object) (float) anyDouble();
            case FLOAT64 -> (Object) anyDouble();
            case DECIMAL -> decimal((Type.DecimalType) type);
            case DATE -> date();
            case TIME -> time();
            case TIMESTAMP -> LocalDateTime.of(date(), time());
            case INSTANT ->
                Instant.ofEpochSecond(
                        between(Instant.MIN.getEpochSecond(), Instant.MAX.getEpochSecond()), between(0, 999_999_999));
            case UUID -> new UUID(anyLong(), anyLong());
            case STRING ->
                random.ints(random.nextInt(5), 0, CODE_POINTS.length)
                        .mapToObj(i -> Character.toString(CODE_POINTS[i]))
                        .collect(Collectors.joining());
            case BYTES -> bytes();
            case LIST -> list((Type.ListType) type);
            case MAP -> map((Type.MapType) type);
            case STRUCT -> row(((Type.StructType) type).fields());
        };
    }

    Row row(List<Column> columns) {
        return Row.from(
                columns.stream().map(Column::name).toList(),
                columns.stream()
                        .map(column -> value(column.type(), column.nullable()))
                        .toList());
    }

    /** The logical order of two values of one key type, worked out without the codec. */
    @SuppressWarnings("unchecked")
    static int compare(Object a, Object b) {
        if (a instanceof String || a instanceof UUID) {
            return Arrays.compare(
                    a.toString().codePoints().toArray(),
                    b.toString().codePoints().toArray());
        }
        return a instanceof byte[] bytes
                ? Arrays.compareUnsigned(bytes, (byte[]) b)
                : ((Comparable<Object>) a).compareTo(b);
    }

    private long between(long least, long most) {
        long value = switch (random.nextInt(6)) {
            case 0 -> least + random.nextInt(2);
            case 1 -> most - random.nextInt(2);
            case 2 -> random.nextInt(5) - 2L;
            default -> random.nextLong() >> random.nextInt(64);
        };
        return Math.max(least, Math.min(most, value));
    }

    private long anyLong() {
        return between(Long.MIN_VALUE, Long.MAX_VALUE);
    }

    private double anyDouble() {
        return random.nextBoolean() ? FLOATS[random.nextInt(FLOATS.length)] : random.nextGaussian();
    }

    private LocalDate date() {
        return LocalDate.ofEpochDay(between(LocalDate.MIN.toEpochDay(), LocalDate.MAX.toEpochDay()));
    }

    private LocalTime time() {
        return LocalTime.ofNanoOfDay(between(0, LocalTime.MAX.toNanoOfDay()));
    }

    private BigDecimal decimal(Type.DecimalType type) {
        BigInteger most = BigInteger.TEN.pow(type.precision()).subtract(BigInteger.ONE);
        BigInteger size = random.nextInt(4) == 0
                ? BigInteger.valueOf(anyLong()).abs()
                : new BigInteger(random.nextInt(most.bitLength() + 3), random);
        return new BigDecimal(
                random.nextBoolean() ? size.min(most) : size.min(most).negate(), type.scale());
    }

    private byte[] bytes() {
        byte[] bytes = new byte[random.nextInt(5)];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = BYTES[random.nextInt(BYTES.length)];
        }
        return bytes;
    }

    private List<Object> list(Type.ListType type) {
        return Stream.generate(() -> value(type.element(), type.nullable()))
                .limit(random.nextInt(4))
                .toList();
    }

    private Map<Object, Object> map(Type.MapType type) {
        Map<Object, Object> map = new TreeMap<>((a, b) -> compare(b, a));
        for (int left = random.nextInt(4); left > 0; left--) {
            map.put(value(type.key()), value(type.value(), type.nullable()));
        }
        return map;
    }
}
