package dev.cairn.spark.internal;

import dev.cairn.codec.Column;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.Filter;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Translates Spark's predicates on key fields into filters that pass exactly the same rows. */
record KeyFilters(Schema schema, ToSpark values) {
    private static final Set<Type.Kind> TIMES = Set.of(Type.Kind.TIME, Type.Kind.TIMESTAMP, Type.Kind.INSTANT);

    /** Empty if there is no such filter. */
    Optional<Filter> translate(Expression expression) {
        if (!(expression instanceof Predicate predicate)) {
            return Optional.empty();
        }
        Expression[] operands = predicate.children();
        return switch (predicate.name()) {
            case "NOT" -> translate(operands[0]).map(Filter::not);
            case "AND" ->
                translate(operands[0]).flatMap(left -> translate(operands[1]).map(left::and));
            case "OR" ->
                translate(operands[0]).flatMap(left -> translate(operands[1]).map(left::or));
            default ->
                operands.length < 2
                        ? Optional.empty()
                        : keyField(operands[0]).flatMap(field -> compare(field, predicate.name(), operands));
        };
    }

    private Optional<Column> keyField(Expression expression) {
        return schema.keyColumns().stream()
                .filter(field -> expression instanceof NamedReference reference
                        && List.of(reference.fieldNames()).equals(List.of(field.name())))
                // Spark would compare the cut time, and Cairn the whole one.
                .filter(field ->
                        !values.truncateTimes() || !TIMES.contains(field.type().kind()))
                .findFirst();
    }

    private Optional<Filter> compare(Column field, String operator, Expression[] operands) {
        List<Object> literals = Arrays.stream(operands)
                .skip(1)
                .flatMap(operand -> literal(field, operand).stream())
                .toList();
        if (literals.size() < operands.length - 1) {
            return Optional.empty();
        }
        String name = field.name();
        Object value = literals.get(0);
        return Optional.ofNullable(
                switch (operator) {
                    case "=", "<=>" -> Filter.equal(name, value);
                    case "<" -> Filter.lessThan(name, value);
                    case "<=" -> Filter.atMost(name, value);
                    case ">" -> Filter.greaterThan(name, value);
                    case ">=" -> Filter.atLeast(name, value);
                    case "IN" -> Filter.in(name, literals);
                    case "STARTS_WITH" -> value instanceof String prefix ? startsWith(name, prefix) : null;
                    default -> null;
                });
    }

    private Optional<Object> literal(Column field, Expression expression) {
        DataType type = SparkTypes.toSpark(field.type());
        if (!(expression instanceof Literal<?> literal)
                || literal.value() == null
                || !literal.dataType().equals(type)) {
            return Optional.empty();
        }
        try {
            Object value = FromSpark.value(field.name(), field.type(), type).apply(literal.value());
            // Spark compares a UUID as text, in which letter case counts.
            return value instanceof UUID
                            && !value.toString().equals(literal.value().toString())
                    ? Optional.empty()
                    : Optional.of(value);
        } catch (InvalidInputException e) {
            return Optional.empty();
        }
    }

    /** Strings are in code point order, so they have a prefix up to the one whose last code point is the next. */
    private static @Nullable Filter startsWith(String name, String prefix) {
        int last = prefix.isEmpty() ? Character.MAX_CODE_POINT : prefix.codePointBefore(prefix.length());
        if (last == Character.MAX_CODE_POINT || last + 1 == Character.MIN_SURROGATE) {
            return null;
        }
        String end = prefix.substring(0, prefix.length() - Character.charCount(last)) + Character.toString(last + 1);
        return Filter.atLeast(name, prefix).and(Filter.lessThan(name, end));
    }
}
