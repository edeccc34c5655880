package dev.cairn.cli.files;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.InvalidInputException;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.UUID;
import java.util.zip.GZIPOutputStream;

/** A file that appears whole or not at all, gzipped if its name says so. A pipe or device is written in place. */
public final class OutputFile implements Closeable {
    private final Path target;
    private final Path written;
    private final OutputStream stream;

    public OutputFile(Path path) throws IOException {
        target = Files.isRegularFile(path) ? path.toRealPath() : path.toAbsolutePath();
        if (Files.isDirectory(target) || !Files.isDirectory(requireNonNull(target.getParent()))) {
            throw new InvalidInputException("cannot write " + path
                    + (Files.isDirectory(target) ? ": it is a directory" : ": its directory does not exist"));
        }
        boolean inPlace = Files.exists(target) && !Files.isRegularFile(target);
        written = inPlace ? target : target.resolveSibling(".cairn-" + UUID.randomUUID());
        OutputStream file = Files.newOutputStream(written);
        if (!inPlace) {
            written.toFile().deleteOnExit();
            if (Files.exists(target)
                    && target.getFileSystem().supportedFileAttributeViews().contains("posix")) {
                Files.setPosixFilePermissions(written, Files.getPosixFilePermissions(target));
            }
        }
        stream = path.toString().toLowerCase(Locale.ROOT).endsWith(".gz") ? new GZIPOutputStream(file, 1 << 16) : file;
    }

    public OutputStream stream() {
        return stream;
    }

    /** Puts what was written in place of the file. */
    public void keep() throws IOException {
        stream.close();
        if (!written.equals(target)) {
            Files.move(written, target, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    @Override
    public void close() throws IOException {
        try {
            stream.close();
        } finally {
            if (!written.equals(target)) {
                Files.deleteIfExists(written);
            }
        }
    }
}
