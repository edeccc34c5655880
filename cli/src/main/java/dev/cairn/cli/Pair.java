package dev.cairn.cli;

import dev.cairn.errors.InvalidInputException;
import java.util.ArrayList;
import java.util.List;

/** An option's {@code name=value}. */
record Pair(String name, String value) {
    static List<Pair> all(String option, List<String> texts) {
        List<Pair> pairs = new ArrayList<>();
        for (String text : texts) {
            int sign = text.lastIndexOf('=');
            if (sign < 0) {
                throw new InvalidInputException(option + " takes NAME=VALUE, found '" + text + "'");
            }
            pairs.add(new Pair(text.substring(0, sign), text.substring(sign + 1)));
        }
        return pairs;
    }
}
