package dev.cairn.codec.internal;

import dev.cairn.codec.Row;
import dev.cairn.errors.InvalidInputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A row that holds its values. */
public final class ValueRow extends AbstractRow {
    /** Callers pass one list for row after row, and this saves checking it each time. A lost update costs only a check. */
    private static volatile List<String> lastChecked = List.of();

    private final List<String> names;
    private final @Nullable Object[] values;

    ValueRow(List<String> names, @Nullable Object[] values) {
        this.names = names;
        this.values = values;
    }

    public static Row fromPairs(@Nullable Object[] pairs) {
        List<String> names = new ArrayList<>();
        List<@Nullable Object> values = new ArrayList<>();
        for (int i = 0; i < pairs.length; i += 2) {
            if (!(pairs[i] instanceof String name) || i + 1 == pairs.length) {
                throw new InvalidInputException(
                        "Row.of takes names and values in turn; argument " + (i + 1) + " is not a name with a value");
            }
            names.add(name);
            values.add(pairs[i + 1]);
        }
        return fromLists(names, values);
    }

    public static Row fromLists(List<String> names, List<? extends @Nullable Object> values) {
        if (names.size() != values.size()) {
            throw new InvalidInputException(
                    "expected " + names.size() + " values for the fields " + names + ", found " + values.size());
        }
        List<String> checked = lastChecked;
        if (!checked.equals(names)) {
            checked = List.copyOf(names);
            if (Set.copyOf(checked).size() != checked.size()) {
                throw new InvalidInputException("a row repeats a field: " + names);
            }
            lastChecked = checked;
        }
        return new ValueRow(checked, values.toArray());
    }

    @Override
    public List<String> names() {
        return names;
    }

    @Override
    public @Nullable Object get(int index) {
        return values[index];
    }
}
