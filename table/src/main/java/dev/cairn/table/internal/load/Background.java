package dev.cairn.table.internal.load;

import dev.cairn.kv.internal.Resources;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** One step of a load, on a thread of its own while the caller goes on. Whoever starts it waits for it, on every path. */
final class Background<T> {
    private final CompletableFuture<T> result;

    Background(Supplier<T> step) {
        result = CompletableFuture.supplyAsync(
                step, task -> Resources.daemons("cairn-load").newThread(task).start());
    }

    /** Waits, even if interrupted, since the step uses files that the caller is about to delete. Throws what the step threw. */
    T join() {
        try {
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** Waits for a step whose outcome no longer matters. */
    void abandon() {
        result.handle((value, failure) -> true).join();
    }
}
