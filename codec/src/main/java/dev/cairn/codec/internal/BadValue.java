package dev.cairn.codec.internal;

import dev.cairn.errors.InvalidInputException;
import org.jspecify.annotations.Nullable;

/** A value that does not fit its type, on its way up to the code that knows the table and field. */
public final class BadValue extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int SHOWN = 60;

    private final String path;

    public BadValue(String problem) {
        this("", problem);
    }

    private BadValue(String path, @Nullable String problem) {
        super(problem, null, false, false);
        this.path = path;
    }

    public static BadValue expected(Object type, @Nullable Object found) {
        return new BadValue("expected " + type + ", found "
                + (found == null ? "null" : found.getClass().getSimpleName() + " " + show(found)));
    }

    /** A value for a message, cut short if it is long. */
    public static String show(Object value) {
        String text = ValueText.format(value);
        String shown = text.length() > SHOWN ? text.substring(0, SHOWN) + "..." : text;
        return value instanceof String ? "'" + shown + "'" : shown;
    }

    /** This problem, one step further out: {@code [3]} or {@code .name}. */
    BadValue under(String step) {
        return new BadValue(step + path, getMessage());
    }

    public InvalidInputException in(String place) {
        return new InvalidInputException(place + ": " + getMessage());
    }

    public InvalidInputException in(String table, String field) {
        return in("table '" + table + "', field '" + field + path + "'");
    }
}
