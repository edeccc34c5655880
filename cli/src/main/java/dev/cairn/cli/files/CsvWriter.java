package dev.cairn.cli.files;

import dev.cairn.codec.Row;
import java.io.IOException;
import java.io.Writer;
import java.util.List;

/** Delimited text in which null is an empty cell, and the empty string a pair of quotes. */
final class CsvWriter implements RowWriter {
    private final Writer out;
    private final char delimiter;
    private final boolean guardFormulas;

    CsvWriter(Writer out, List<String> names, char delimiter, boolean guardFormulas) throws IOException {
        this.out = out;
        this.delimiter = delimiter;
        this.guardFormulas = guardFormulas;
        write(Row.from(names, names));
    }

    @Override
    public void write(Row row) throws IOException {
        for (int i = 0; i < row.names().size(); i++) {
            if (i > 0) {
                out.write(delimiter);
            }
            Object value = row.get(i);
            if (value != null) {
                String text = Cells.text(value);
                text = guardFormulas && value instanceof String && isFormula(text) ? "'" + text : text;
                out.write(needsQuotes(text) ? '"' + text.replace("\"", "\"\"") + '"' : text);
            }
        }
        out.write('\n');
    }

    private static boolean isFormula(String text) {
        String stripped = text.stripLeading();
        return text.startsWith("\t")
                || text.startsWith("\r")
                || (!stripped.isEmpty() && "=+-@".indexOf(stripped.charAt(0)) >= 0);
    }

    /** Every delimiter that a reader might guess is quoted, and not only ours. */
    private static boolean needsQuotes(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c == '"' || c == ',' || c == ';' || c == '|') {
                return true;
            }
        }
        return text.isEmpty() || text.startsWith(" ") || text.endsWith(" ");
    }

    @Override
    public void finish() throws IOException {
        out.flush();
    }
}
