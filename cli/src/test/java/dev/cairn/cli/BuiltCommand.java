package dev.cairn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The packaged command, run in processes of its own under the C locale. */
record BuiltCommand(Path home, Path directory) {
    BuiltCommand(Path directory) {
        this(Path.of(System.getProperty("cairn.package")), directory);
    }

    ProcessBuilder process(Object... args) {
        ProcessBuilder builder = new ProcessBuilder(Stream.concat(Stream.of(home.resolve("bin/cairn")), Stream.of(args))
                        .map(Object::toString)
                        .toList())
                .directory(directory.toFile())
                .redirectError(directory.resolve("stderr").toFile());
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        builder.environment()
                .putAll(Map.of(
                        "JAVA_HOME",
                        System.getProperty("java.home"),
                        "JAVA_OPTS",
                        "-XX:TieredStopAtLevel=1",
                        "LC_ALL",
                        "C"));
        return builder;
    }

    Outcome run(Object... args) throws IOException, InterruptedException {
        Process process = process(args).start();
        return finish(process, new String(process.getInputStream().readAllBytes(), UTF_8));
    }

    Outcome finish(Process process, String out) throws IOException, InterruptedException {
        return new Outcome(process.waitFor(), out, Files.readString(directory.resolve("stderr")));
    }
}
