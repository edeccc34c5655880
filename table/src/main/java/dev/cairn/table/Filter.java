package dev.cairn.table;

import dev.cairn.table.internal.Condition;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;

/**
 * A condition on a row's scalar columns. Its values are checked against the columns' types when a scan starts. As in SQL,
 * a comparison with a null column is neither true nor false, and so is its negation. Immutable. Only Cairn implements this
 * interface.
 */
public interface Filter extends Serializable {
    /** The column equals the value. */
    static Filter equal(String column, Object value) {
        return new Condition.Compare(column, Condition.Operator.EQUAL, value);
    }

    /** The column is below the value. */
    static Filter lessThan(String column, Object value) {
        return new Condition.Compare(column, Condition.Operator.LESS, value);
    }

    /** The column is below the value, or equals it. */
    static Filter atMost(String column, Object value) {
        return greaterThan(column, value).not();
    }

    /** The column is above the value. */
    static Filter greaterThan(String column, Object value) {
        return new Condition.Compare(column, Condition.Operator.GREATER, value);
    }

    /** The column is above the value, or equals it. */
    static Filter atLeast(String column, Object value) {
        return lessThan(column, value).not();
    }

    /** The column equals any of the values, none of which may be null. */
    static Filter in(String column, Collection<?> values) {
        return new Condition.In(column, List.copyOf(values));
    }

    /** The column is null. This works on columns of any type. */
    static Filter isNull(String column) {
        return new Condition.IsNull(column);
    }

    default Filter and(Filter other) {
        return new Condition.And(Condition.of(this), Condition.of(other));
    }

    default Filter or(Filter other) {
        return not().and(other.not()).not();
    }

    default Filter not() {
        return this instanceof Condition.Not negated ? negated.filter() : new Condition.Not(Condition.of(this));
    }
}
