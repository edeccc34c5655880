package dev.cairn.s3.internal;

import dev.cairn.kv.internal.Resources;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** Moves parts in parallel, on threads that all of a store's transfers share and that end when idle. */
final class PartPool implements AutoCloseable {
    private static final int THREADS = 8;

    interface Transfer {
        void move(Part part) throws IOException;
    }

    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS, THREADS, 30, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Resources.daemons("cairn-s3"));

    PartPool() {
        threads.allowCoreThreadTimeOut(true);
    }

    /** The first failure skips the parts that have not started. It is thrown once none is running, so that the file is free. */
    void moveAll(List<Part> parts, Transfer transfer) throws IOException {
        Thread caller = Thread.currentThread();
        AtomicReference<Exception> failure = new AtomicReference<>();
        CompletableFuture.allOf(parts.stream()
                        .map(part -> CompletableFuture.runAsync(
                                () -> {
                                    try {
                                        if (caller.isInterrupted()) {
                                            throw new IOException("the transfer was interrupted");
                                        }
                                        if (failure.get() == null) {
                                            transfer.move(part);
                                        }
                                    } catch (IOException | RuntimeException e) {
                                        failure.compareAndSet(null, e);
                                    }
                                },
                                threads))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
        if (failure.get() instanceof IOException e) {
            throw e;
        }
        if (failure.get() instanceof RuntimeException e) {
            throw e;
        }
    }

    @Override
    public void close() {
        threads.shutdown();
    }
}
