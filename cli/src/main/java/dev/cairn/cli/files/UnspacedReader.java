package dev.cairn.cli.files;

import java.io.IOException;
import java.io.Reader;

/** Delimited text without the spaces that follow its delimiters. A parser takes a quote after a space for plain text. */
final class UnspacedReader extends Reader {
    private enum Place {
        LINE_START,
        AFTER_DELIMITER,
        PLAIN,
        QUOTED,
        AFTER_QUOTE
    }

    private final Reader in;
    private final char delimiter;
    private Place place = Place.LINE_START;

    UnspacedReader(Reader in, char delimiter) {
        this.in = in;
        this.delimiter = delimiter;
    }

    /** Whether the first delimiter has a space after it, and no later one has an unquoted value straight after it. */
    static boolean isSpaced(String sample, char delimiter) {
        UnspacedReader state = new UnspacedReader(Reader.nullReader(), delimiter);
        boolean spaced = false;
        for (int i = 0; i + 1 < sample.length(); i++) {
            if (state.keeps(sample.charAt(i)) && state.place == Place.AFTER_DELIMITER) {
                char next = sample.charAt(i + 1);
                spaced |= next == ' ';
                if (!spaced || (next != delimiter && " \"\r\n".indexOf(next) < 0)) {
                    return false;
                }
            }
        }
        return spaced;
    }

    private boolean keeps(char c) {
        if (place == Place.QUOTED) {
            place = c == '"' ? Place.AFTER_QUOTE : place;
        } else if (c == ' ' && place == Place.AFTER_DELIMITER) {
            return false;
        } else if (c == delimiter) {
            place = Place.AFTER_DELIMITER;
        } else if (c == '\n' || c == '\r') {
            place = Place.LINE_START;
        } else {
            place = c == '"' && place != Place.PLAIN ? Place.QUOTED : Place.PLAIN;
        }
        return true;
    }

    @Override
    public int read(char[] chars, int offset, int length) throws IOException {
        int end = offset;
        while (end == offset && length > 0) {
            int count = in.read(chars, offset, length);
            if (count < 0) {
                return -1;
            }
            for (int i = offset; i < offset + count; i++) {
                if (keeps(chars[i])) {
                    chars[end++] = chars[i];
                }
            }
        }
        return end - offset;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
