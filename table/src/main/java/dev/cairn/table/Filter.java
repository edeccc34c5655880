package dev.cairn.table;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Collection;
import java.util.List;

/**
 * A condition on a row's scalar columns. Its values are checked against the columns' types when a scan starts. As in SQL,
 * a comparison with a null column is neither true nor false, and so is its negation. Immutable.
 */
public sealed interface Filter extends Serializable {
    static Filter equal(String column, Object value) {
        return new Compare(column, Operator.EQUAL, value);
    }

    static Filter lessThan(String column, Object value) {
        return new Compare(column, Operator.LESS, value);
    }

    static Filter atMost(String column, Object value) {
        return greaterThan(column, value).not();
    }

    static Filter greaterThan(String column, Object value) {
        return new Compare(column, Operator.GREATER, value);
    }

    static Filter atLeast(String column, Object value) {
        return lessThan(column, value).not();
    }

    static Filter in(String column, Collection<?> values) {
        return new In(column, List.copyOf(values));
    }

    static Filter isNull(String column) {
        return new IsNull(column);
    }

    default Filter and(Filter other) {
        return new And(this, requireNonNull(other));
    }

    default Filter or(Filter other) {
        return not().and(other.not()).not();
    }

    default Filter not() {
        return this instanceof Not negated ? negated.filter() : new Not(this);
    }

    /** How a column's value stands to the given one. */
    enum Operator {
        LESS,
        EQUAL,
        GREATER
    }

    /** A comparison with a value. */
    record Compare(String column, Operator operator, Object value) implements Filter {}

    /** Equality with any of some values. */
    record In(String column, List<Object> values) implements Filter {}

    /** A test for null, which works on columns of any type. */
    record IsNull(String column) implements Filter {}

    /** Both of two filters. */
    record And(Filter left, Filter right) implements Filter {}

    /** The negation of a filter. */
    record Not(Filter filter) implements Filter {}
}
