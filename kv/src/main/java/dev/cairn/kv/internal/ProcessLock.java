package dev.cairn.kv.internal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** An exclusive lock on a file, against other processes and against this one. A process's death releases it. */
public final class ProcessLock implements AutoCloseable {
    /** Closing any descriptor of a file drops the process's lock on it, so a held file must not even be opened. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final RandomAccessFile file;
    private final AtomicBoolean released = new AtomicBoolean();

    private ProcessLock(Path path, RandomAccessFile file) {
        this.path = path;
        this.file = file;
    }

    /** Takes the lock if it is free, creating the file in its directory, which must exist. */
    public static @Nullable ProcessLock tryLock(Path lockFile) throws IOException {
        Path path = requireNonNull(lockFile.toAbsolutePath().getParent())
                .toRealPath()
                .resolve(lockFile.getFileName());
        if (!HELD.add(path)) {
            return null;
        }
        RandomAccessFile file = null;
        boolean locked = false;
        try {
            file = new RandomAccessFile(path.toFile(), "rw");
            locked = file.getChannel().tryLock() != null;
            return locked ? new ProcessLock(path, file) : null;
        } catch (OverlappingFileLockException e) {
            return null; // Another class loader's copy of this class holds it.
        } finally {
            if (!locked) {
                release(path, file);
            }
        }
    }

    private static void release(Path path, @Nullable RandomAccessFile file) throws IOException {
        try {
            if (file != null) {
                file.close();
            }
        } finally {
            HELD.remove(path);
        }
    }

    @Override
    public void close() {
        if (!released.getAndSet(true)) {
            LocalFiles.io("unlock " + path, () -> {
                release(path, file);
                return path;
            });
        }
    }
}
