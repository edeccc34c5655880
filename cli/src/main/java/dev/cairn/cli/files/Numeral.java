package dev.cairn.cli.files;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * A number as people write it.
 *
 * @param plain the number as Java reads it: with a point, and no grouping
 * @param wholeDigits the digits before the point, once any exponent is applied
 * @param scale the digits after it
 * @param codeLike whether reading it as a number could lose characters that matter: {@code 007}, {@code +49}, {@code 0E9}
 */
record Numeral(String plain, int wholeDigits, int scale, boolean marked, Exponent exponent, boolean codeLike) {
    private static final int LONGEST = 400;
    private static final char MINUS_SIGN = 0x2212;

    /** A bare exponent, as in {@code 1E5}, may as well be part of a code. */
    enum Exponent {
        NONE,
        BARE,
        SIGNED
    }

    /** Reads a number whose decimal mark is {@code mark}, or returns null. */
    static @Nullable Numeral read(String text, char mark) {
        int end = text.length();
        if (end == 0 || end > LONGEST) {
            return null;
        }
        char sign = text.charAt(0);
        char last = text.charAt(end - 1);
        if (sign == '(' ? last == ')' : last == '-' && sign != '-') {
            // As accountants write negatives. Without a fraction, (1) may as well be a footnote.
            Numeral negative = read("-" + text.substring(sign == '(' ? 1 : 0, end - 1), mark);
            return negative == null || negative.marked
                    ? negative
                    : new Numeral(negative.plain, negative.wholeDigits, negative.scale, false, negative.exponent, true);
        }
        int start = sign == '-' || sign == '+' || sign == MINUS_SIGN ? 1 : 0;
        int at = skipDigits(text, start);
        int whole = at - start;
        boolean zeroFirst = whole > 0 && text.charAt(start) == '0';
        char group = at < end ? text.charAt(at) : mark;
        boolean grouped = group != mark && isGrouping(group);
        if (grouped && (whole == 0 || whole > 3 || zeroFirst)) {
            return null;
        }
        for (; grouped && at < end && text.charAt(at) == group; at += 4, whole += 3) {
            if (skipDigits(text, at + 1) != at + 4) {
                return null;
            }
        }
        boolean marked = at < end && text.charAt(at) == mark;
        int scale = marked ? skipDigits(text, at + 1) - at - 1 : 0;
        at += marked ? scale + 1 : 0;
        if (marked ? scale == 0 : whole == 0) {
            return null;
        }
        boolean codeLike = (zeroFirst && whole > 1)
                || (!marked && (sign == '+' || (grouped && group == ' ') || (zeroFirst && at < end)));
        Exponent exponent = Exponent.NONE;
        if (at < end) {
            boolean signed = at + 1 < end && (text.charAt(at + 1) == '-' || text.charAt(at + 1) == '+');
            int digits = at + (signed ? 2 : 1);
            if (Character.toLowerCase(text.charAt(at)) != 'e'
                    || digits >= end
                    || end - digits > 3
                    || skipDigits(text, digits) != end) {
                return null;
            }
            int power = Integer.parseInt(text, at + 1, end, 10);
            whole = Math.max(0, whole + power);
            scale = Math.max(0, scale - power);
            exponent = signed ? Exponent.SIGNED : Exponent.BARE;
        }
        String plain = grouped ? text.replace(String.valueOf(group), "") : text;
        plain = mark == '.' ? plain : plain.replace(mark, '.');
        return new Numeral(
                sign == MINUS_SIGN ? "-" + plain.substring(1) : plain, whole, scale, marked, exponent, codeLike);
    }

    /** NaN or an infinity as Java, Python and R write them, or else null. */
    static @Nullable Double nonFinite(String text) {
        return switch (text) {
            case "NaN", "nan" -> Double.NaN;
            case "Infinity", "Inf", "inf" -> Double.POSITIVE_INFINITY;
            case "-Infinity", "-Inf", "-inf" -> Double.NEGATIVE_INFINITY;
            default -> null;
        };
    }

    boolean isInteger() {
        return !marked && exponent == Exponent.NONE;
    }

    boolean fitsLong() {
        return wholeDigits < 19 || new BigDecimal(plain).toBigInteger().bitLength() < Long.SIZE;
    }

    /** Whether a float64 would print as this same number. */
    boolean fitsDouble() {
        if (wholeDigits + scale <= 15) {
            return true;
        }
        double value = Double.parseDouble(plain);
        return Double.isFinite(value) && BigDecimal.valueOf(value).compareTo(new BigDecimal(plain)) == 0;
    }

    private static boolean isGrouping(char c) {
        return c == ',' || c == '.' || c == '\'' || c == 0x2019 || Character.isSpaceChar(c);
    }

    private static int skipDigits(String text, int from) {
        int at = from;
        while (at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
            at++;
        }
        return at;
    }
}
