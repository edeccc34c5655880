package dev.cairn.snapshot.internal.objects;

import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.StorageException;
import dev.cairn.kv.internal.ClosedException;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.kv.internal.ProcessLock;
import dev.cairn.kv.internal.Resources;
import dev.cairn.kv.internal.Scratch;
import dev.cairn.snapshot.internal.format.FileRef;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives objects as local files: in place where the store is a directory, and otherwise as checked downloads, bounded in
 * bytes. Each file is acquired by one user at a time, and deleted when released. Safe for any number of threads.
 */
public final class FileCache implements AutoCloseable {
    private static final String PREFIX = ObjectName.DATA + "-";

    private final CheckedObjects objects;
    private final @Nullable Path kept;
    private final long capacity;
    private final Map<Path, Long> inUse = new HashMap<>();

    /** What an earlier process or a failed load left, oldest first. It is used if it checks out, and is the first to make room. */
    private final Map<Path, Long> leftovers = new LinkedHashMap<>();

    private final @Nullable ProcessLock lock;
    private @Nullable Scratch scratch;
    private boolean closing;

    @SuppressWarnings("ThreadLocalUsage") // It is set only for the length of one call.
    private final ThreadLocal<Boolean> keeping = ThreadLocal.withInitial(() -> false);

    /** Files in {@code kept} outlive this cache. Without that directory, any downloads go to a temporary one. */
    public FileCache(CheckedObjects objects, @Nullable Path kept, long capacity) {
        this.objects = objects;
        this.kept = kept;
        this.capacity = capacity;
        if (kept == null) {
            lock = null;
            return;
        }
        lock = LocalFiles.io("lock " + kept, () -> {
            ProcessLock taken =
                    ProcessLock.tryLock(LocalFiles.createDirectories(kept).resolve("lock"));
            if (taken == null) {
                throw new InvalidInputException("cache directory " + kept + " is in use by another reader");
            }
            return taken;
        });
        for (Path file : LocalFiles.list(kept)) {
            if (ObjectName.parse(file.getFileName().toString().replace(PREFIX, ObjectName.DATA + "/"))
                    .isPresent()) {
                leftovers.put(file, file.toFile().length());
            }
        }
    }

    public Path acquire(FileRef file) {
        Path inPlace = kept == null ? objects.localFile(file) : null;
        if (inPlace != null) {
            return inPlace;
        }
        Path path = reserve(file);
        return Resources.orClose(List.<AutoCloseable>of(() -> evict(path)), () -> {
            // No rename is needed: a download that was cut short fails this check in the next process.
            if (!CheckedObjects.matches(file, path)) {
                objects.download(file, path);
            }
            return path;
        });
    }

    private synchronized Path reserve(FileRef file) {
        if (closing) {
            throw new ClosedException("the reader");
        }
        Path path = directory().resolve(objects.name(file).replace('/', '-'));
        long needed = sum(inUse) + file.getLength();
        if (needed > capacity) {
            throw new StorageException("the file cache needs " + needed + " bytes to hold " + file.getName()
                    + ", and is limited to " + capacity);
        }
        leftovers.remove(path);
        evictTo(capacity - needed);
        inUse.put(path, file.getLength());
        return path;
    }

    private Path directory() {
        if (kept != null) {
            return kept;
        }
        if (scratch == null) {
            scratch = Scratch.in(Scratch.systemDirectory());
        }
        return scratch.directory();
    }

    private static long sum(Map<Path, Long> files) {
        return files.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Deletes leftovers until they take at most so many bytes. */
    public synchronized void evictTo(long bytes) {
        long held = sum(leftovers);
        for (Iterator<Map.Entry<Path, Long>> files = leftovers.entrySet().iterator();
                held > bytes && files.hasNext(); ) {
            Map.Entry<Path, Long> file = files.next();
            LocalFiles.delete(file.getKey());
            held -= file.getValue();
            files.remove();
        }
    }

    private synchronized void evict(Path path) {
        inUse.remove(path);
        LocalFiles.delete(path);
    }

    public synchronized void release(Path path) {
        Long length = inUse.remove(path);
        if (length == null || closing) {
            return;
        }
        if (keeping.get()) {
            leftovers.put(path, length);
        } else {
            LocalFiles.delete(path);
        }
    }

    /** Runs an action on this thread. The files that it releases become leftovers, for another try to use. */
    public <T> T keepingReleased(Supplier<T> action) {
        keeping.set(true);
        try {
            return action.get();
        } finally {
            keeping.remove();
        }
    }

    public synchronized long bytes() {
        return sum(inUse) + sum(leftovers);
    }

    /** From now on, released files stay for the next process, and none is acquired. */
    public synchronized void beginClosing() {
        closing = true;
    }

    @Override
    public synchronized void close() {
        closing = true;
        try (lock) {
            if (scratch != null) {
                scratch.close();
            }
        }
    }
}
