package dev.cairn.cli.files;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How delimited text is laid out.
 *
 * @param headerLine the line of the header, counted from 1
 * @param spaced whether a space follows every delimiter, and so belongs to no cell
 * @param quotesAll whether every cell is quoted, so that an empty pair of quotes is the file's only way to write null
 */
record CsvLayout(char delimiter, int headerLine, boolean spaced, boolean quotesAll) {
    private static final Pattern SEP_LINE = Pattern.compile("\"?sep=(.)\"?[,;\\t]*\\R", Pattern.CASE_INSENSITIVE);
    private static final int SAMPLE_ROWS = 100;

    private record Line(int number, List<@Nullable String> cells) {
        List<String> filled() {
            return cells.stream()
                    .filter(cell -> cell != null && !cell.isBlank())
                    .toList();
        }

        boolean isComment() {
            String first = cells.isEmpty() ? null : cells.get(0);
            return first != null && first.startsWith("#");
        }

        boolean mayBeHeader() {
            return filled().stream()
                    .noneMatch(cell -> Numeral.read(cell.strip(), '.') != null || Moment.read(cell.strip()) != null);
        }
    }

    static CsvLayout detect(String sample, FileFormat format, Dialect dialect) throws IOException {
        Matcher sep = SEP_LINE.matcher(sample);
        boolean stated = sep.lookingAt();
        String candidates = dialect.delimiter() != null
                ? dialect.delimiter().toString()
                : stated ? sep.group(1) : format == FileFormat.TSV ? "\t;,|" : ",;\t|";
        int first = dialect.headerLine() != null ? dialect.headerLine() : stated ? 2 : 1;
        String text = sample.lines().skip(first - 1L).collect(Collectors.joining("\n"));

        CsvLayout best = new CsvLayout(candidates.charAt(0), first, false, false);
        long bestScore = -1;
        for (int i = 0; i < candidates.length(); i++) {
            boolean spaced = UnspacedReader.isSpaced(text, candidates.charAt(i));
            List<Line> lines = lines(text, candidates.charAt(i), spaced, first);
            int width = usualWidth(lines);
            Line header = dialect.headerLine() == null
                    ? header(lines, width)
                    : lines.stream().findFirst().orElse(null);
            if (header == null) {
                continue;
            }
            // The delimiter that parts most lines as it parts the header wins, and then the one with most cells.
            int cells = header.cells().size();
            long agreeing =
                    lines.stream().filter(line -> line.cells().size() == cells).count();
            long score = cells == 1 ? 0 : (agreeing << 20) + cells;
            if (score > bestScore) {
                bestScore = score;

                best = new CsvLayout(
                        candidates.charAt(i),
                        header.number(),
                        spaced,
                        quotesAll(sample, header.number(), candidates.charAt(i)));
            }
        }
        return best;
    }

    private static boolean quotesAll(String sample, int headerLine, char delimiter) {
        String text = sample.lines()
                .skip(headerLine - 1L)
                .limit(SAMPLE_ROWS)
                .filter(line -> !line.isEmpty())
                .collect(Collectors.joining("\n"));
        boolean quoted = false;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            boolean betweenQuotes = i > 0 && text.startsWith("\"", i - 1) && text.startsWith("\"", i + 1);
            if (c == '"') {
                quoted = !quoted;
            } else if (!quoted && !(betweenQuotes && (c == delimiter || c == '\n'))) {
                return false;
            }
        }
        return true;
    }

    private static List<Line> lines(String text, char delimiter, boolean spaced, int first) throws IOException {
        List<Line> lines = new ArrayList<>();
        try (JsonParser parser = CsvRecords.parser(new StringReader(text), delimiter, spaced)) {
            while (lines.size() < SAMPLE_ROWS && parser.nextToken() != null) {
                Line line = new Line(first - 1 + parser.currentLocation().getLineNr(), new ArrayList<>());
                CsvRecords.readCells(parser, line.cells());
                lines.add(line);
            }
        } catch (JsonProcessingException e) {
            // The wrong delimiter, or the sample ends inside quotes. The lines so far are all the evidence.
            return lines;
        }
        return lines;
    }

    private static int usualWidth(List<Line> lines) {
        Map<Integer, Long> counts = lines.stream()
                .filter(line -> !line.filled().isEmpty())
                .collect(Collectors.groupingBy(line -> line.cells().size(), Collectors.counting()));
        return counts.entrySet().stream()
                .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
                .map(Map.Entry::getKey)
                .orElse(1);
    }

    /** The first line that is not blank, unless that is plainly a title, comment or row of groups above a line of names. */
    private static @Nullable Line header(List<Line> lines, int width) {
        Line top = lines.stream()
                .filter(line -> !line.filled().isEmpty())
                .findFirst()
                .orElse(null);
        for (int i = 0; i < lines.size(); i++) {
            Line line = lines.get(i);
            int filled = line.filled().size();
            boolean title = filled == 1 && line.cells().get(0) != null && width > 1;
            boolean comment = line.isComment() && line.cells().size() != width;
            boolean setApart = line.cells().size() != width
                    && lines.stream()
                            .skip(i)
                            .limit(5)
                            .anyMatch(later -> later.filled().isEmpty());
            boolean groups = width >= 4
                    && filled * 2 <= width
                    && line.cells().size() == width
                    && line.cells().get(0) != null
                    && i + 2 < lines.size()
                    && lines.get(i + 1).filled().size() == width
                    && lines.get(i + 1).mayBeHeader()
                    && !lines.get(i + 2).mayBeHeader();
            if (filled > 0 && !title && !comment && !setApart && !groups) {
                return line.mayBeHeader() ? line : top;
            }
        }
        return top;
    }
}
