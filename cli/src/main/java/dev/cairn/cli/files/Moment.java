package dev.cairn.cli.files;

import dev.cairn.cli.files.Dialect.DateOrder;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneOffset;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A date, a time or both, as people write them.
 *
 * @param dayFirst the value if the day comes before the month, or null if it cannot
 * @param monthFirst the value if the month comes first; the same as {@code dayFirst} where the spelling leaves no doubt
 */
record Moment(@Nullable Object dayFirst, @Nullable Object monthFirst) {
    private static final String CLOCK =
            "(?<h>\\d{1,2}):(?<min>\\d\\d)(?::(?<s>\\d\\d)(?:[.,](?<f>\\d{1,9}))?)?(?:\\h?(?<half>[AP])M)?";
    private static final String REST = "(?:(?:T|,?\\h)" + CLOCK + "\\h?(?<zone>Z|UTC|GMT|[+-]\\d\\d(?::?\\d\\d)?)?)?";
    private static final Pattern TIME = compile(CLOCK);
    private static final Pattern YEAR_LAST =
            compile("(?<d>\\d{1,2})(?<sep>[-/.])(?<m>\\d{1,2})\\k<sep>(?<y>\\d{4})" + REST);
    private static final List<Pattern> PLAIN = List.of(
            compile("(?<y>\\d{4})(?<sep>[-/.])(?<m>\\d{1,2})\\k<sep>(?<d>\\d{1,2})" + REST),
            compile("(?<d>\\d{1,2})[- ](?<m>[A-Z]{3,9})\\.?[- ](?<y>\\d{4})" + REST),
            compile("(?<m>[A-Z]{3,9})\\.? (?<d>\\d{1,2}),? (?<y>\\d{4})" + REST));

    private static Pattern compile(String regex) {
        return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
    }

    /** Reads any of the usual spellings, or returns null. */
    static @Nullable Moment read(String text) {
        Object iso = commonIso(text);
        if (iso != null) {
            return new Moment(iso, iso);
        }
        // Every spelling starts with a digit or has a space, and most words do neither.
        if (text.isEmpty() || (!Character.isDigit(text.charAt(0)) && text.indexOf(' ') < 0)) {
            return null;
        }
        for (Pattern pattern : PLAIN) {
            Matcher parts = pattern.matcher(text);
            if (parts.matches()) {
                return certain(value(parts, "m", "d"));
            }
        }
        Matcher parts = YEAR_LAST.matcher(text);
        if (parts.matches()) {
            Object dayFirst = value(parts, "m", "d");
            Object monthFirst = value(parts, "d", "m");
            return dayFirst == null && monthFirst == null ? null : new Moment(dayFirst, monthFirst);
        }
        parts = TIME.matcher(text);
        try {
            return parts.matches() ? certain(time(parts)) : null;
        } catch (DateTimeException e) {
            return null;
        }
    }

    @Nullable
    Object in(DateOrder order) {
        return order == DateOrder.DMY ? dayFirst : monthFirst;
    }

    private static @Nullable Moment certain(@Nullable Object value) {
        return value == null ? null : new Moment(value, value);
    }

    /** The spellings that fill large files, read without a regular expression. */
    private static @Nullable Object commonIso(String text) {
        String shape = "0000-00-00T00:00:00Z";
        int length = text.length();
        if (length != 10 && length != 19 && length != 20) {
            return null;
        }
        for (int i = 0; i < length; i++) {
            char c = text.charAt(i);
            if (shape.charAt(i) == '0' ? c < '0' || c > '9' : c != shape.charAt(i) && !(i == 10 && c == ' ')) {
                return null;
            }
        }
        try {
            LocalDate date = LocalDate.of(pair(text, 0) * 100 + pair(text, 2), pair(text, 5), pair(text, 8));
            if (length == 10) {
                return date;
            }
            LocalDateTime local = date.atTime(pair(text, 11), pair(text, 14), pair(text, 17));
            return length == 19 ? local : local.toInstant(ZoneOffset.UTC);
        } catch (DateTimeException e) {
            return null;
        }
    }

    private static int pair(String text, int at) {
        return (text.charAt(at) - '0') * 10 + text.charAt(at + 1) - '0';
    }

    private static @Nullable Object value(Matcher parts, String month, String day) {
        try {
            LocalDate date = LocalDate.of(number(parts, "y"), month(parts.group(month)), number(parts, day));
            if (parts.group("h") == null) {
                return date;
            }
            LocalDateTime local = date.atTime(time(parts));
            String zone = parts.group("zone");
            return zone == null
                    ? local
                    : local.toInstant(Character.isLetter(zone.charAt(0)) ? ZoneOffset.UTC : ZoneOffset.of(zone));
        } catch (DateTimeException e) {
            return null;
        }
    }

    private static int month(String text) {
        for (Month month : Month.values()) {
            if (month.name().regionMatches(true, 0, text, 0, text.length())) {
                return month.getValue();
            }
        }
        return Character.isDigit(text.charAt(0)) ? Integer.parseInt(text) : 0;
    }

    private static LocalTime time(Matcher parts) {
        int hour = number(parts, "h");
        String half = parts.group("half");
        if (half != null) {
            hour = hour > 12 ? -1 : hour % 12 + (half.equalsIgnoreCase("P") ? 12 : 0);
        }
        String fraction = parts.group("f");
        int nanos = fraction == null ? 0 : Integer.parseInt(fraction + "0".repeat(9 - fraction.length()));
        return LocalTime.of(hour, number(parts, "min"), number(parts, "s"), nanos);
    }

    private static int number(Matcher parts, String group) {
        String digits = parts.group(group);
        return digits == null ? 0 : Integer.parseInt(digits);
    }
}
