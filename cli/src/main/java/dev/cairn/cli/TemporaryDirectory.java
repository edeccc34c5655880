package dev.cairn.cli;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** A directory that is deleted when it is closed, or when the command is interrupted. */
final class TemporaryDirectory implements AutoCloseable {
    private final Path path;
    private final Thread onExit = new Thread(this::delete);

    TemporaryDirectory(Path parent) throws IOException {
        path = Files.createTempDirectory(parent, ".cairn-");
        Runtime.getRuntime().addShutdownHook(onExit);
    }

    Path path() {
        return path;
    }

    private void delete() {
        delete(path.toFile());
    }

    private static void delete(File file) {
        File[] children = Files.isSymbolicLink(file.toPath()) ? null : file.listFiles();
        if (children != null) {
            Arrays.stream(children).forEach(TemporaryDirectory::delete);
        }
        file.delete();
    }

    @Override
    public void close() {
        delete();
        try {
            Runtime.getRuntime().removeShutdownHook(onExit);
        } catch (IllegalStateException e) {
            // The JVM is already exiting, and the hook is running.
        }
    }
}
