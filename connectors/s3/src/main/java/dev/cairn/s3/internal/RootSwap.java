package dev.cairn.s3.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cairn.errors.InvalidInputException;
import dev.cairn.snapshot.internal.objects.ObjectName;
import dev.cairn.snapshot.internal.objects.ObjectStore;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.SdkPlugin;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Compare-and-swap of the root by a conditional put, on a server that has shown that it enforces the conditions. */
final class RootSwap {
    static final int ATTEMPTS_AT_CONFLICT = 5;

    private static final Duration FIRST_BACKOFF = Duration.ofMillis(25);
    private static final int CONFLICT = 409;
    private static final int PRECONDITION_FAILED = 412;
    private static final int NOT_IMPLEMENTED = 501;
    private static final String NO_OBJECTS_TAG = '"' + "0".repeat(32) + '"';
    private static final System.Logger LOG = System.getLogger(RootSwap.class.getName());

    /** A put that was applied and then sent again would be refused because of itself, and look like a loss. */
    private static final SdkPlugin SEND_ONCE =
            client -> client.overrideConfiguration(settings -> settings.retryStrategy(AwsRetryStrategy.doNotRetry()));

    private static final SdkPlugin USUAL_RETRIES = client -> {};

    private final Requests requests;
    private boolean enforced;

    RootSwap(Requests requests) {
        this.requests = requests;
    }

    boolean swap(@Nullable String token, byte[] bytes) {
        checkEnforced();
        return requests.call("swap", ObjectStore.ROOT, () -> putIf(ObjectStore.ROOT, token, bytes, SEND_ONCE));
    }

    /** A server that ignored a condition would let two commits both win, so it is tried on an object that does not matter. */
    private synchronized void checkEnforced() {
        if (enforced) {
            return;
        }
        // Should this process die here, cleanup removes the object as it does the log's other temporary files.
        String probe = ObjectName.LOG + "/probe.tmp" + ObjectName.randomId();
        byte[] bytes = "a check of conditional writes".getBytes(UTF_8);
        enforced = requests.call("check conditional writes with", probe, () -> {
            requests.client().putObject(requests.put(probe, Crc32c.of(bytes)).build(), RequestBody.fromBytes(bytes));
            try {
                expectRefusal("If-None-Match", probe, null, bytes);
                expectRefusal("If-Match", probe, NO_OBJECTS_TAG, bytes);
                return true;
            } finally {
                discard(probe);
            }
        });
    }

    private void expectRefusal(String condition, String probe, @Nullable String token, byte[] bytes) {
        try {
            if (!putIf(probe, token, bytes, USUAL_RETRIES)) {
                return;
            }
        } catch (S3Exception e) {
            if (e.statusCode() != NOT_IMPLEMENTED) {
                throw e;
            }
        }
        throw new InvalidInputException("the server of " + requests.address() + " does not enforce " + condition
                + " on writes, so commits could overwrite each other; it can only be read from");
    }

    private void discard(String probe) {
        try {
            requests.client()
                    .deleteObject(delete -> delete.bucket(requests.bucket())
                            .key(requests.address().key(probe)));
        } catch (SdkException e) {
            LOG.log(Level.DEBUG, "leaving " + probe + " to cleanup", e);
        }
    }

    private boolean putIf(String name, @Nullable String token, byte[] bytes, SdkPlugin retries) {
        PutObjectRequest request = requests.put(name, Crc32c.of(bytes))
                .ifMatch(token)
                .ifNoneMatch(token == null ? "*" : null)
                // MinIO drops the connection after a refusal without saying so, which would fail its next request.
                .overrideConfiguration(
                        call -> call.putHeader("Connection", "close").addPlugin(retries))
                .build();
        for (int attempt = 1; ; attempt++) {
            try {
                requests.client().putObject(request, RequestBody.fromBytes(bytes));
                return true;
            } catch (S3Exception e) {
                // Amazon answers If-Match on an absent object with a 404.
                if (e.statusCode() == PRECONDITION_FAILED || (token != null && e instanceof NoSuchKeyException)) {
                    return false;
                }
                // A conflict says that another write was under way, and that this one was not applied.
                if (e.statusCode() != CONFLICT || attempt == ATTEMPTS_AT_CONFLICT) {
                    throw e;
                }
                LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(FIRST_BACKOFF.toNanos() << attempt));
            }
        }
    }
}
