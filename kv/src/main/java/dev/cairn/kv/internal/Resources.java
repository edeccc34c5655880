package dev.cairn.kv.internal;

import dev.cairn.errors.StorageException;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;

/** Closes several things, and loses none of them to another's failure. */
public final class Resources {
    private Resources() {}

    /** Closes each in turn, then throws the first failure with the others suppressed. */
    public static void closeAll(Iterable<? extends AutoCloseable> resources) {
        RuntimeException failure = null;
        for (AutoCloseable resource : resources) {
            try {
                resource.close();
            } catch (Exception e) {
                if (failure == null) {
                    failure = e instanceof RuntimeException unchecked
                            ? unchecked
                            : new StorageException("cannot close", e);
                } else if (failure != e) {
                    failure.addSuppressed(e);
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    /** Builds something that takes over {@code owned}, which is closed if the building fails. */
    public static <T> T orClose(Iterable<? extends AutoCloseable> owned, Supplier<T> build) {
        try {
            return build.get();
        } catch (RuntimeException | Error e) {
            try {
                closeAll(owned);
            } catch (RuntimeException second) {
                e.addSuppressed(second);
            }
            throw e;
        }
    }

    /** Makes daemon threads, so that a handle left open does not keep the JVM alive. */
    public static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }
}
