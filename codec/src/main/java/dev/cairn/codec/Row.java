package dev.cairn.codec;

import dev.cairn.codec.internal.AbstractRow;
import dev.cairn.codec.internal.BadValue;
import dev.cairn.codec.internal.ValueRow;
import dev.cairn.errors.InvalidInputException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Named values: a row without a record class, or a struct's value. A row that was read decodes each field when asked,
 * and stays valid after its reader is closed. Immutable. Two rows are equal if they give the same names equal values, in
 * whatever order. Only Cairn implements this interface.
 *
 * <p>The getters throw {@link InvalidInputException} for an unknown name, for a value of another type and, where they
 * return a primitive, for null.
 */
public interface Row {
    /** A row from names and values in turn: {@code Row.of("id", 7, "status", "paid")}. */
    static Row of(@Nullable Object... namesAndValues) {
        return ValueRow.fromPairs(namesAndValues);
    }

    /** A row with one value for each name. */
    static Row from(List<String> names, List<? extends @Nullable Object> values) {
        return ValueRow.fromLists(names, values);
    }

    /** The fields' names, in order. */
    List<String> names();

    /** The value at a position of {@link #names}, in the class that {@link Type.Kind} gives. */
    @Nullable
    Object get(int index);

    /** The value of a field, in the class that {@link Type.Kind} gives. */
    default @Nullable Object get(String name) {
        int index = names().indexOf(name);
        if (index < 0) {
            throw new InvalidInputException("the row has no field '" + name + "'; it has " + names());
        }
        return get(index);
    }

    default boolean isNull(String name) {
        return get(name) == null;
    }

    default boolean getBoolean(String name) {
        return (Boolean) AbstractRow.primitive(this, name, Type.BOOLEAN);
    }

    /** Any integer that fits. */
    default int getInt(String name) {
        return (Integer) AbstractRow.primitive(this, name, Type.INT32);
    }

    /** An integer of any width. */
    default long getLong(String name) {
        return (Long) AbstractRow.primitive(this, name, Type.INT64);
    }

    /** A float of either width. */
    default double getDouble(String name) {
        return (Double) AbstractRow.primitive(this, name, Type.FLOAT64);
    }

    default @Nullable String getString(String name) {
        return get(name, String.class);
    }

    /** The value as the class that {@link Type.Kind} gives: {@code row.get("total", BigDecimal.class)}. */
    default <V> @Nullable V get(String name, Class<V> type) {
        Object value = get(name);
        if (value != null && !type.isInstance(value)) {
            throw BadValue.expected(type.getSimpleName(), value).in("field '" + name + "'");
        }
        return type.cast(value);
    }

    /** A copy with one field set, or added at the end. */
    default Row with(String name, @Nullable Object value) {
        Map<String, @Nullable Object> fields = toMap();
        fields.put(name, value);
        return from(List.copyOf(fields.keySet()), new ArrayList<>(fields.values()));
    }

    /** A new map of the fields, in order. */
    default Map<String, @Nullable Object> toMap() {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        List<String> names = names();
        for (int i = 0; i < names.size(); i++) {
            fields.put(names.get(i), get(i));
        }
        return fields;
    }
}
