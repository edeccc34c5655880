package dev.cairn.cli;

import dev.cairn.cli.files.BadRow;
import dev.cairn.cli.files.OutputFile;
import dev.cairn.cli.files.RowWriter;
import dev.cairn.codec.Row;
import dev.cairn.errors.InvalidInputException;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Where an import's bad rows go: to a file of JSON Lines or, without one, up as an error. */
final class BadRowFile implements Closeable {
    private final @Nullable OutputFile file;
    private final @Nullable RowWriter writer;
    private long count;

    BadRowFile(@Nullable Path path) throws IOException {
        file = path == null ? null : new OutputFile(path);
        writer = file == null ? null : RowWriter.jsonLines(file.stream());
    }

    void add(BadRow row) {
        if (writer == null) {
            throw new InvalidInputException(
                    row.message() + ". Nothing was changed; --bad-rows FILE sets such rows aside");
        }
        try {
            writer.write(Row.of("line", row.position(), "error", row.message(), "cells", row.cells()));
            count++;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Completes the file, and returns the number of rows in it. */
    long keep() throws IOException {
        if (file != null && writer != null) {
            writer.finish();
            file.keep();
        }
        return count;
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.close();
        }
    }
}
