package dev.cairn.cli.files;

import java.util.HexFormat;

/** Keeps users' text from steering a terminal. */
public final class Printable {
    private Printable() {}

    /** The text on one line, with control characters and changes of direction spelled out. */
    public static String of(String text) {
        StringBuilder shown = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            int named = "\n\r\t".indexOf(c);
            if (named >= 0) {
                shown.append('\\').append("nrt".charAt(named));
            } else if (Character.isISOControl(c) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069)) {
                shown.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                shown.append(c);
            }
        }
        return shown.toString();
    }
}
