package dev.cairn.cli.files;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import dev.cairn.codec.internal.BadValue;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The records of delimited text. An empty cell is null, unless it is quoted. */
final class CsvRecords extends TextRecords {
    private static final CsvFactory CSV = CsvFactory.builder()
            .enable(CsvParser.Feature.EMPTY_UNQUOTED_STRING_AS_NULL)
            .build();

    private final JsonParser parser;
    private final int skipped;
    private final List<@Nullable String> header = new ArrayList<>();
    private final List<@Nullable String> cells = new ArrayList<>();

    CsvRecords(TextFile.Open file, CsvLayout layout) throws IOException {
        super(file);
        skipped = layout.headerLine() - 1;
        BufferedReader text = new BufferedReader(file.text(), 1 << 16);
        for (int i = 0; i < skipped; i++) {
            text.readLine();
        }
        parser = parser(text, layout.delimiter(), layout.spaced());
        if (!advance()) {
            throw new IOException("there is no header: the file is empty");
        }
        header.addAll(cells);
        for (String cell : header) {
            String name = cell == null ? "" : Cells.trim(cell);
            if (names.contains(name)) {
                throw new IOException("line " + line + ": the header has column '" + name + "' twice");
            }
            names.add(name.isEmpty() ? unnamed(names.size()) : name);
        }
    }

    /** The name of a column whose header is empty. */
    static String unnamed(int index) {
        return "_column_" + (index + 1);
    }

    static JsonParser parser(Reader text, char delimiter, boolean spaced) throws IOException {
        CsvParser parser = CSV.createParser(spaced ? new UnspacedReader(text, delimiter) : text);
        parser.setSchema(CsvSchema.emptySchema().withColumnSeparator(delimiter));
        return parser;
    }

    /** Reads the cells of the record that the parser has just started. */
    static void readCells(JsonParser parser, List<@Nullable String> cells) throws IOException {
        cells.clear();
        for (JsonToken token = parser.nextToken();
                token != null && token != JsonToken.END_ARRAY;
                token = parser.nextToken()) {
            cells.add(token == JsonToken.VALUE_NULL ? null : parser.getText());
        }
    }

    private boolean advance() throws IOException {
        try {
            if (parser.nextToken() == null) {
                return false;
            }
            line = skipped + (long) parser.currentLocation().getLineNr();
            readCells(parser, cells);
            return true;
        } catch (JsonProcessingException e) {
            throw new IOException("line " + line + ": bad quoting: " + e.getOriginalMessage(), e);
        }
    }

    @Override
    public @Nullable Object @Nullable [] next() throws IOException {
        do {
            if (!advance()) {
                return null;
            }
        } while (isBlank());
        while (cells.size() > names.size() && cells.get(cells.size() - 1) == null) {
            cells.remove(cells.size() - 1);
        }
        while (cells.size() < names.size() && header.get(cells.size()) == null) {
            cells.add(null);
        }
        if (cells.size() != names.size()) {
            problem = "expected " + names.size() + " cells as in the header, found " + cells.size() + ": "
                    + BadValue.show(cells.toString());
        } else {
            problem = names.size() > 1 && cells.equals(header) ? "the header is repeated" : null;
        }
        return cells.toArray();
    }

    private boolean isBlank() {
        for (String cell : cells) {
            if (cell != null) {
                // Spaces, or the end-of-file mark of DOS, on a line of their own.
                return cells.size() == 1 && names.size() > 1 && (cell.isBlank() || cell.equals("\032"));
            }
        }
        return true;
    }
}
