package dev.cairn.table;

import dev.cairn.codec.Key;
import java.util.Optional;

/** One row's change. At least one of its two states is present. Immutable. */
public record Change<T>(Key key, Optional<T> before, Optional<T> after) {
    /** What happened to the row. Immutable. */
    public enum Kind {
        INSERT,
        UPDATE,
        DELETE
    }

    public Kind kind() {
        return before.isEmpty() ? Kind.INSERT : after.isEmpty() ? Kind.DELETE : Kind.UPDATE;
    }
}
