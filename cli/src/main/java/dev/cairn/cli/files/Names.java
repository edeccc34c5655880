package dev.cairn.cli.files;

import dev.cairn.errors.InvalidInputException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Matches names as people type them. */
public final class Names {
    private static final Pattern SEPARATORS = Pattern.compile("[\\s\\h_-]+");

    private Names() {}

    /** The name itself or else the only one that differs from it in just case, spaces, hyphens and underscores. */
    public static Optional<String> match(String name, Collection<String> known) {
        if (known.contains(name)) {
            return Optional.of(name);
        }
        String folded = fold(name);
        List<String> alike =
                known.stream().filter(other -> fold(other).equals(folded)).toList();
        return alike.size() == 1 ? Optional.of(alike.get(0)) : Optional.empty();
    }

    /** The error for a name that is not known, with the nearest one that is. */
    public static InvalidInputException unknown(String what, String name, Collection<String> known) {
        String hint = known.stream()
                .min(Comparator.comparingInt(other -> distance(fold(name), fold(other))))
                .filter(other -> distance(fold(name), fold(other)) <= Math.max(2, name.length() / 3))
                .map(other -> "did you mean '" + other + "'?")
                .orElse(known.isEmpty() ? "there are none" : "there are: " + String.join(", ", known));
        return new InvalidInputException("no " + what + " '" + name + "'; " + hint);
    }

    private static String fold(String name) {
        return SEPARATORS.matcher(name.toLowerCase(Locale.ROOT)).replaceAll("");
    }

    private static int distance(String a, String b) {
        int[] costs = IntStream.rangeClosed(0, b.length()).toArray();
        for (int i = 1; i <= a.length(); i++) {
            int diagonal = costs[0];
            costs[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                diagonal = costs[j];
                costs[j] = Math.min(replace, 1 + Math.min(costs[j], costs[j - 1]));
            }
        }
        return costs[b.length()];
    }
}
