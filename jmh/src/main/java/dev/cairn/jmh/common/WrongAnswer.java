package dev.cairn.jmh.common;

import org.jspecify.annotations.Nullable;

/** Ends a benchmark whose answer is wrong, since its time then means nothing. */
public final class WrongAnswer extends RuntimeException {
    private static final long serialVersionUID = 1;

    public WrongAnswer(String what, Object expected, @Nullable Object found) {
        super(what + ": expected " + expected + ", found " + found);
    }

    public static void unlessEqual(String what, long expected, long found) {
        if (expected != found) {
            throw new WrongAnswer(what, expected, found);
        }
    }

    public static void unlessEqual(String what, Object expected, Object found) {
        if (!expected.equals(found)) {
            throw new WrongAnswer(what, expected, found);
        }
    }
}
