package dev.cairn.codec.internal;

import dev.cairn.codec.Row;
import dev.cairn.codec.Type;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** What every {@link Row} shares: equality, and the checks behind the typed getters. */
public abstract class AbstractRow implements Row {
    AbstractRow() {}

    public static Object primitive(Row row, String name, Type type) {
        try {
            return Values.scalar(type, row.get(name));
        } catch (BadValue e) {
            throw e.in("field '" + name + "'");
        }
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof AbstractRow row && Values.equal(toMap(), row.toMap());
    }

    @Override
    public final int hashCode() {
        return Objects.hashCode(Values.comparable(toMap()));
    }

    @Override
    public final String toString() {
        StringJoiner text = new StringJoiner(", ", "{", "}");
        toMap().forEach((name, value) -> text.add(name + "=" + (value == null ? null : ValueText.format(value))));
        return text.toString();
    }
}
