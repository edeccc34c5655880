package dev.cairn.table;

import dev.cairn.codec.internal.Limits;
import dev.cairn.errors.InvalidInputException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;

/** The fields behind an immutable options class, which changes only a fresh copy and then keeps it in a final field. */
abstract class Settings<S extends Settings<S>> implements Cloneable {
    private static final int LONGEST_TEXT = 64 << 10;
    private static final Duration LONGEST_TTL = Duration.ofDays(365_000);

    @SuppressWarnings("unchecked")
    final S with(Consumer<S> change) {
        try {
            S copy = (S) clone();
            change.accept(copy);
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    static long positive(String name, long value) {
        if (value <= 0) {
            throw new InvalidInputException(name + " must be above zero, found " + value);
        }
        return value;
    }

    static Duration positive(String name, Duration value) {
        if (value.isNegative() || value.isZero() || value.compareTo(LONGEST_TTL) > 0) {
            throw new InvalidInputException(name + " must be above zero and at most 1,000 years, found " + value);
        }
        return value;
    }

    static Duration wholeSeconds(String name, Duration value) {
        return Duration.ofSeconds(positive(name, value).plusNanos(999_999_999).toSeconds());
    }

    static String text(String name, String value) {
        return Limits.checkText(name, value, LONGEST_TEXT);
    }

    static Map<String, String> texts(String name, Map<String, String> values) {
        text(name, values.toString());
        return Map.copyOf(values);
    }
}
