package dev.cairn.codec.internal;

import dev.cairn.codec.Row;
import dev.cairn.errors.InvalidInputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** A row that holds its values. */
public final class ValueRow extends AbstractRow {
    /**
     * Callers pass a few lists for row after row, one for each struct, and this saves checking them each time. A lost
     * update costs only a check.
     */
    private static final AtomicReferenceArray<@Nullable List<String>> CHECKED = new AtomicReferenceArray<>(64);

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
        int slot = names.isEmpty() ? 0 : (31 * names.size() + Objects.hashCode(names.get(0))) & (CHECKED.length() - 1);
        List<String> checked = CHECKED.get(slot);
        if (checked == null || !checked.equals(names)) {
            checked = List.copyOf(names);
            if (Set.copyOf(checked).size() != checked.size()) {
                throw new InvalidInputException("a row repeats a field: " + names);
            }
            CHECKED.set(slot, checked);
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
