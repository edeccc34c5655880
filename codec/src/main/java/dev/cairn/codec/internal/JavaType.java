package dev.cairn.codec.internal;

import dev.cairn.codec.Row;
import dev.cairn.codec.Type;
import java.lang.annotation.Annotation;
import java.lang.invoke.MethodType;
import java.lang.reflect.AnnotatedArrayType;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.ParameterizedType;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * How a Java type in a record maps to a column type.
 *
 * @param convert turns a stored value that is not null into the Java type
 * @param isCanonical whether values of {@code type} are of the Java type already
 */
record JavaType(Type type, UnaryOperator<Object> convert, boolean isCanonical) {
    static final Type DEFAULT_DECIMAL = Type.decimal(38, 9);

    private static final Map<Class<?>, Type> SCALARS = Map.ofEntries(
            Map.entry(Boolean.class, Type.BOOLEAN),
            Map.entry(Byte.class, Type.INT8),
            Map.entry(Short.class, Type.INT16),
            Map.entry(Integer.class, Type.INT32),
            Map.entry(Long.class, Type.INT64),
            Map.entry(Float.class, Type.FLOAT32),
            Map.entry(Double.class, Type.FLOAT64),
            Map.entry(LocalDate.class, Type.DATE),
            Map.entry(LocalTime.class, Type.TIME),
            Map.entry(LocalDateTime.class, Type.TIMESTAMP),
            Map.entry(Instant.class, Type.INSTANT),
            Map.entry(UUID.class, Type.UUID),
            Map.entry(String.class, Type.STRING),
            Map.entry(byte[].class, Type.BYTES));

    static JavaType of(AnnotatedType java, Type decimal, int depth) {
        Limits.checkDepth(depth);
        if (java instanceof AnnotatedParameterizedType generic) {
            Object raw = ((ParameterizedType) java.getType()).getRawType();
            AnnotatedType[] arguments = generic.getAnnotatedActualTypeArguments();
            if (raw == List.class) {
                return list(of(arguments[0], decimal, depth + 1), isNullable(arguments[0]));
            }
            if (raw == Map.class) {
                return map(
                        of(arguments[0], decimal, depth + 1),
                        of(arguments[1], decimal, depth + 1),
                        isNullable(arguments[1]));
            }
        } else if (java.getType() instanceof Class<?> type) {
            Type scalar = SCALARS.get(MethodType.methodType(type).wrap().returnType());
            if (scalar != null) {
                return new JavaType(scalar, value -> Values.scalar(scalar, value), true);
            }
            if (type == BigDecimal.class) {
                return new JavaType(decimal, value -> value, true);
            }
            if (type.isEnum()) {
                return constants(type);
            }
            if (type.isRecord()) {
                RecordShape shape = new RecordShape(type, depth + 1);
                return new JavaType(new Type.StructType(shape.columns()), value -> shape.fromRow((Row) value), false);
            }
        }
        throw new BadValue(java.getType().getTypeName() + " has no column type");
    }

    static boolean isNullable(AnnotatedType type) {
        return hasNullable(type.getAnnotations())
                || (type instanceof AnnotatedArrayType array && isNullable(array.getAnnotatedGenericComponentType()));
    }

    static boolean hasNullable(Annotation[] annotations) {
        return Arrays.stream(annotations)
                .anyMatch(a -> a.annotationType().getSimpleName().equals("Nullable"));
    }

    @Nullable
    Object convertNullable(@Nullable Object value) {
        return value == null ? null : convert.apply(value);
    }

    private static JavaType constants(Class<?> type) {
        Map<String, Object> byName = new HashMap<>();
        for (Object constant : type.getEnumConstants()) {
            byName.put(((Enum<?>) constant).name(), constant);
        }
        return new JavaType(
                Type.STRING,
                value -> {
                    Object constant = byName.get((String) value);
                    if (constant == null) {
                        throw BadValue.expected("a constant of " + type.getSimpleName(), value);
                    }
                    return constant;
                },
                false);
    }

    private static JavaType list(JavaType element, boolean nullable) {
        return new JavaType(
                new Type.ListType(element.type, nullable),
                value ->
                        ((List<?>) value).stream().map(element::convertNullable).toList(),
                false);
    }

    private static JavaType map(JavaType key, JavaType item, boolean nullable) {
        return new JavaType(
                new Type.MapType(key.type, item.type, nullable),
                value -> {
                    Map<Object, @Nullable Object> converted = new LinkedHashMap<>();
                    ((Map<?, ?>) value).forEach((k, v) -> converted.put(key.convert.apply(k), item.convertNullable(v)));
                    return Collections.unmodifiableMap(converted);
                },
                false);
    }

    /** True if a component of type {@code component} can hold every value of a column of type {@code column}. */
    static boolean holds(Type component, Type column) {
        if (component instanceof Type.ListType a && column instanceof Type.ListType b) {
            return holds(a.element(), b.element());
        }
        if (component instanceof Type.MapType a && column instanceof Type.MapType b) {
            return holds(a.key(), b.key()) && holds(a.value(), b.value());
        }
        if (component instanceof Type.StructType a && column instanceof Type.StructType b) {
            return a.fields().stream()
                    .allMatch(field -> b.fields().stream()
                            .anyMatch(stored ->
                                    stored.name().equals(field.name()) && holds(field.type(), stored.type())));
        }
        return (component.kind() == Type.Kind.DECIMAL && column.kind() == Type.Kind.DECIMAL)
                || Values.widens(column, component);
    }
}
