package dev.cairn.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cairn.Cairn;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Spark with two executor JVMs on loopback, which get the shaded jar as a job's would. The tests share one. */
final class Cluster implements BeforeAllCallback {
    static final String S3_ENDPOINT = System.getProperty("cairn.s3.endpoint", "");

    private static SparkSession shared;

    /** Stops the cluster after the last test. Left to the JVM's exit, its workers would start executors anew. */
    @Override
    public void beforeAll(ExtensionContext context) {
        context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).getOrComputeIfAbsent(Cluster.class, unused ->
                (AutoCloseable) Cluster::stop);
    }

    private static synchronized void stop() {
        if (shared != null) {
            shared.stop();
        }
    }

    static synchronized SparkSession spark() {
        if (shared == null) {
            shared = start(1024, "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
                    .config("spark.plugins", FailOnce.class.getName())
                    .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
                    .config("spark.sql.shuffle.partitions", 2)
                    .config("spark.task.maxFailures", 2)
                    .getOrCreate();
            awaitExecutors(shared);
        }
        return shared;
    }

    static SparkSession.Builder start(int executorMegabytes, String executorOptions) {
        Path home = Path.of(System.getenv("SPARK_HOME"));
        install(home);
        Map<String, String> aws = S3_ENDPOINT.isBlank()
                ? Map.of()
                : Map.of(
                        "aws.endpointUrlS3", S3_ENDPOINT,
                        "aws.region", "us-east-1",
                        "aws.accessKeyId", "testkey",
                        "aws.secretAccessKey", "testsecret",
                        "aws.disableEc2Metadata", "true");
        aws.forEach(System::setProperty);
        return SparkSession.builder()
                .master("local-cluster[2,1," + executorMegabytes + "]")
                .config("spark.executor.memory", executorMegabytes + "m")
                .config("spark.ui.enabled", false)
                .config("spark.jars", origin(Cairn.class).toString())
                .config("spark.executor.extraClassPath", origin(Cluster.class).toString())
                .config(
                        "spark.executor.extraJavaOptions",
                        aws.entrySet().stream()
                                .map(setting -> " -D" + setting)
                                .collect(Collectors.joining("", executorOptions, "")))
                .config("spark.sql.warehouse.dir", home.resolve("warehouse").toString())
                .config("spark.sql.session.timeZone", "UTC")
                .config("spark.sql.timeType.enabled", true);
    }

    static void awaitExecutors(SparkSession spark) {
        Instant deadline = Instant.now().plusSeconds(300);
        // The driver is listed too.
        while (spark.sparkContext().statusTracker().getExecutorInfos().length < 3) {
            assertThat(Instant.now()).as("the wait for two executors").isBefore(deadline);
            LockSupport.parkNanos(50_000_000);
        }
    }

    /** Links Spark's jars, and no others, into a Spark home. */
    private static void install(Path home) {
        try {
            Path jars = Files.createDirectories(home.resolve("jars"));
            Files.writeString(home.resolve("RELEASE"), "");
            try (Stream<Path> old = Files.list(jars)) {
                for (Path link : old.toList()) {
                    Files.delete(link);
                }
            }
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                Path jar = Path.of(entry);
                if (entry.endsWith(".jar")
                        && Stream.of("cairn-spark", "awssdk", "httpcomponents", "reactive-streams", "junit")
                                .noneMatch(entry::contains)
                        && !Files.exists(jars.resolve(jar.getFileName()))) {
                    Files.createSymbolicLink(jars.resolve(jar.getFileName()), jar);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The jar or directory that a class came from. */
    static Path origin(Class<?> type) {
        return Path.of(URI.create(
                type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }
}
