package dev.cairn.kv.internal;

import dev.cairn.errors.StorageException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** A private temporary directory. One whose process was killed is removed by the next to be made beside it. */
public final class Scratch implements AutoCloseable {
    private static final String PREFIX = "cairn-scratch-";
    private static final String LOCK = "lock";
    private static final Duration TIME_TO_LOCK = Duration.ofMinutes(10);

    private final Path directory;
    private final ProcessLock lock;
    private final AtomicLong names = new AtomicLong();

    private Scratch(Path directory, ProcessLock lock) {
        this.directory = directory;
        this.lock = lock;
    }

    public static Path systemDirectory() {
        return Path.of(System.getProperty("java.io.tmpdir"));
    }

    public static Scratch in(Path parent) {
        LocalFiles.createDirectories(parent);
        LocalFiles.list(parent).stream()
                .filter(path -> path.getFileName().toString().startsWith(PREFIX))
                .forEach(Scratch::sweep);
        return LocalFiles.io("create a temporary directory in " + parent, () -> {
            while (true) {
                Path directory = Files.createTempDirectory(parent, PREFIX);
                ProcessLock lock = ProcessLock.tryLock(directory.resolve(LOCK));
                if (lock != null) {
                    // A mark in the lock's stead, written only under it, so that no sweep takes a directory still being
                    // made.
                    Files.createFile(directory.resolve("0"));
                    return new Scratch(directory, lock);
                }
            }
        });
    }

    private static void sweep(Path directory) {
        try {
            if (Files.exists(directory.resolve("0"))
                    || Files.getLastModifiedTime(directory)
                            .toInstant()
                            .isBefore(Instant.now().minus(TIME_TO_LOCK))) {
                try (ProcessLock lock = ProcessLock.tryLock(directory.resolve(LOCK))) {
                    if (lock != null) {
                        LocalFiles.delete(directory);
                    }
                }
            }
        } catch (IOException | StorageException e) {
            // It is another user's, or its owner is removing it.
            System.getLogger(Scratch.class.getName()).log(Level.DEBUG, "left " + directory, e);
        }
    }

    public Path directory() {
        return directory;
    }

    /** A path in this directory that was not given out before. */
    public Path newPath(String suffix) {
        return directory.resolve(names.incrementAndGet() + suffix);
    }

    @Override
    public void close() {
        try (lock) {
            LocalFiles.delete(directory);
        }
    }
}
