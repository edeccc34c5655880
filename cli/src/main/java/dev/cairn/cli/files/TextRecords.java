package dev.cairn.cli.files;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The records of a text file. A subclass keeps the names, the line and the problem up as it reads. */
abstract sealed class TextRecords implements Records permits CsvRecords, JsonRecords {
    final List<String> names = new ArrayList<>();
    long line;

    @Nullable
    String problem;

    private final TextFile.Open file;

    TextRecords(TextFile.Open file) {
        this.file = file;
    }

    @Override
    public final List<String> names() {
        return names;
    }

    @Override
    public final long position() {
        return line;
    }

    @Override
    public final double progress() throws IOException {
        return file.progress();
    }

    @Override
    public final @Nullable String problem() {
        return problem;
    }

    @Override
    public final void close() throws IOException {
        file.close();
    }
}
