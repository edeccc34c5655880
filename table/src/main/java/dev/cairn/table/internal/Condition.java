package dev.cairn.table.internal;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.Filter;
import java.util.List;

/** The forms of a {@link Filter}. Their names go into paging tokens, so they never change. */
public sealed interface Condition extends Filter {
    static Condition of(Filter filter) {
        if (requireNonNull(filter, "filter") instanceof Condition condition) {
            return condition;
        }
        throw new InvalidInputException("a filter must come from the methods of Filter, found a "
                + filter.getClass().getName());
    }

    /** How a column's value stands to the given one. */
    enum Operator {
        LESS,
        EQUAL,
        GREATER
    }

    /** A comparison with a value. */
    record Compare(String column, Operator operator, Object value) implements Condition {}

    /** Equality with any of some values. */
    record In(String column, List<Object> values) implements Condition {}

    /** A test for null, which works on columns of any type. */
    record IsNull(String column) implements Condition {}

    /** Both of two filters. */
    record And(Condition left, Condition right) implements Condition {}

    /** The negation of a filter. */
    record Not(Condition filter) implements Condition {}
}
