package dev.cairn.cli.files;

import dev.cairn.codec.Row;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A table for people. The first rows set the columns' widths, so that the rest can stream. Nothing is cut short. */
final class AlignedWriter implements RowWriter {
    private static final int MEASURED_ROWS = 200;
    private static final int WIDEST = 60;

    private final Writer out;
    private final List<String> names;
    private final int[] widths;
    private final boolean[] numeric;
    private final List<List<String>> held = new ArrayList<>();
    private boolean started;

    AlignedWriter(Writer out, List<String> names) {
        this.out = out;
        this.names = names.stream().map(Printable::of).toList();
        widths = this.names.stream().mapToInt(AlignedWriter::width).toArray();
        numeric = new boolean[widths.length];
    }

    @Override
    public void write(Row row) throws IOException {
        List<String> cells = new ArrayList<>();
        for (int i = 0; i < widths.length; i++) {
            Object value = row.get(i);
            cells.add(value == null ? "" : value.equals("") ? "\"\"" : Printable.of(Cells.text(value)));
            if (!started) {
                widths[i] = Math.max(widths[i], Math.min(WIDEST, width(cells.get(i))));
                numeric[i] |= value instanceof Number;
            }
        }
        held.add(cells);
        if (started || held.size() == MEASURED_ROWS) {
            release();
        }
    }

    private void release() throws IOException {
        if (!started) {
            started = true;
            line(names);
            line(Arrays.stream(widths).mapToObj("-"::repeat).toList());
        }
        for (List<String> cells : held) {
            line(cells);
        }
        held.clear();
    }

    private void line(List<String> cells) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < widths.length; i++) {
            String padding = " ".repeat(Math.max(0, widths[i] - width(cells.get(i))));
            line.append(numeric[i] ? padding + cells.get(i) : cells.get(i) + padding)
                    .append("  ");
        }
        out.write(line.toString().stripTrailing());
        out.write('\n');
    }

    /** Roughly the cells that a terminal gives a text: two for East Asian characters and emoji, none for accents. */
    private static int width(String text) {
        int width = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            width += c >= 0x2E80 && c <= 0xD7A3 ? 2 : Character.getType(c) == Character.NON_SPACING_MARK ? 0 : 1;
        }
        return width;
    }

    @Override
    public void finish() throws IOException {
        release();
        out.flush();
    }
}
