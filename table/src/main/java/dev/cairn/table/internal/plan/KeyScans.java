package dev.cairn.table.internal.plan;

import dev.cairn.codec.Column;
import dev.cairn.codec.internal.KeyCodec;
import dev.cairn.codec.internal.Values;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.Filter;
import dev.cairn.table.Scan;
import dev.cairn.table.internal.Condition;
import dev.cairn.table.internal.catalog.TableDef;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the parts of a table's key space where a filter can hold: listed values for the key's first fields, and a range on the
 * next. The scans do not overlap, and may cover more than the filter lets through.
 */
final class KeyScans {
    /** Past this many prefixes, a field's values are left to the filter. */
    private static final int MOST_PREFIXES = 1024;

    private static final int ANY_BUCKET = -1;

    /** A scan, the one bucket that it reads if there is such, and whether it is of a whole key. */
    record KeyScan(Scan scan, int bucket, boolean oneKey) {
        boolean readsAnyBucket() {
            return bucket == ANY_BUCKET;
        }
    }

    private record Bound(Object value, boolean inclusive) {}

    /** What a condition allows of one field. Null is no limit. */
    private record Allowed(
            @Nullable Set<Object> values,
            @Nullable Bound lower,
            @Nullable Bound upper) {
        static final Allowed ANY = new Allowed(null, null, null);

        static Allowed only(Stream<Object> values) {
            Set<Object> distinct = new TreeSet<>(Values::compare);
            values.forEach(distinct::add);
            return new Allowed(distinct, null, null);
        }

        Allowed and(Allowed other) {
            Bound low = tighter(lower, other.lower, 1);
            Bound high = tighter(upper, other.upper, -1);
            Set<Object> both = values == null
                    ? other.values
                    : other.values == null ? values : only(values.stream().filter(other.values::contains)).values;
            // A scan between equal bounds fixes its bucket, so it must be known as one value.
            if (both == null && low != null && high != null && Values.compare(low.value, high.value) == 0) {
                return only(Stream.of(low.value));
            }
            return new Allowed(both, low, high);
        }

        Allowed or(Allowed other) {
            return values == null || other.values == null
                    ? ANY
                    : only(Stream.concat(values.stream(), other.values.stream()));
        }

        private static @Nullable Bound tighter(@Nullable Bound a, @Nullable Bound b, int direction) {
            return a == null || (b != null && direction * Values.compare(b.value, a.value) > 0) ? b : a;
        }
    }

    private KeyScans() {}

    /** The filter must have been checked against the table. */
    static List<KeyScan> of(TableDef table, @Nullable Filter filter) {
        Scan whole = Scan.all().byBucket();
        if (filter == null) {
            return List.of(new KeyScan(whole, ANY_BUCKET, false));
        }
        try {
            return narrow(table, filter);
        } catch (InvalidInputException e) {
            // A value can be too long for a key, and still fine to compare with.
            return List.of(new KeyScan(whole.where(filter), ANY_BUCKET, false));
        }
    }

    private static List<KeyScan> narrow(TableDef table, Filter filter) {
        List<List<Object>> prefixes = List.of(List.of());
        Allowed next = Allowed.ANY;
        for (Column field : table.schema().keyColumns()) {
            Allowed allowed = allowed(field, Condition.of(filter), false);
            Set<Object> values = allowed.values;
            if (values == null) {
                next = allowed;
                break;
            }
            if ((long) prefixes.size() * values.size() > MOST_PREFIXES) {
                break;
            }
            prefixes = prefixes.stream()
                    .flatMap(prefix -> values.stream().map(value -> extend(prefix, value)))
                    .toList();
        }
        Allowed range = next;
        return prefixes.stream()
                .map(prefix -> scan(table, prefix, range, filter))
                .toList();
    }

    private static KeyScan scan(TableDef table, List<Object> prefix, Allowed range, Filter filter) {
        Scan scan = Scan.prefix(prefix.toArray()).byBucket().where(filter);
        if (range.lower != null) {
            Object[] parts = checked(table, extend(prefix, range.lower.value));
            scan = range.lower.inclusive ? scan.from(parts) : scan.after(parts);
        }
        if (range.upper != null) {
            Object[] parts = checked(table, extend(prefix, range.upper.value));
            scan = range.upper.inclusive ? scan.through(parts) : scan.to(parts);
        }
        int bucket = KeyCodec.bucket(table.keys().prefix(prefix.toArray()), 0);
        return new KeyScan(
                scan,
                prefix.size() >= table.keys().bucketFields() ? bucket : ANY_BUCKET,
                prefix.size() == table.schema().primaryKey().columns().size());
    }

    private static Object[] checked(TableDef table, List<Object> parts) {
        byte[] unused = table.keys().prefix(parts.toArray());
        return parts.toArray();
    }

    private static List<Object> extend(List<Object> prefix, Object value) {
        return Stream.concat(prefix.stream(), Stream.of(value)).toList();
    }

    /** A key field is never null, so its negated comparisons are plain opposites. */
    private static Allowed allowed(Column field, Condition condition, boolean negated) {
        if (condition instanceof Condition.Not not) {
            return allowed(field, not.filter(), !negated);
        }
        if (condition instanceof Condition.And and) {
            Allowed left = allowed(field, and.left(), negated);
            Allowed right = allowed(field, and.right(), negated);
            return negated ? left.or(right) : left.and(right);
        }
        if (condition instanceof Condition.In in && !negated && in.column().equals(field.name())) {
            return Allowed.only(in.values().stream().map(value -> Values.scalar(field.type(), value)));
        }
        if (condition instanceof Condition.Compare compare && compare.column().equals(field.name())) {
            Bound bound = new Bound(Values.scalar(field.type(), compare.value()), negated);
            if (compare.operator() == Condition.Operator.EQUAL) {
                return negated ? Allowed.ANY : Allowed.only(Stream.of(bound.value));
            }
            boolean fromBelow = (compare.operator() == Condition.Operator.GREATER) != negated;
            return fromBelow ? new Allowed(null, bound, null) : new Allowed(null, null, bound);
        }
        return Allowed.ANY;
    }
}
