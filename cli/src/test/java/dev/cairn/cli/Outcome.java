package dev.cairn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** How a run of the command ended. */
record Outcome(int code, String out, String err) {
    static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    /** Runs the command in this process. */
    static Outcome cairn(Object... args) {
        return piped("", args);
    }

    static Outcome piped(String input, Object... args) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int code = Main.run(
                new ByteArrayInputStream(input.getBytes(UTF_8)),
                out,
                err,
                Arrays.stream(args).map(Object::toString).toArray(String[]::new));
        return new Outcome(code, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** A public data file. Without the folder, the test is skipped. */
    static Path data(String name) {
        String folder = System.getProperty("cairn.data", "");
        assumeFalse(folder.isEmpty(), "set -Dcairn.data to the folder of public data files");
        return Path.of(folder, name);
    }

    List<String> succeeds() {
        assertThat(code).as(err).isZero();
        return out.lines().toList();
    }

    List<JsonNode> json() throws IOException {
        succeeds();
        return JSON.readerFor(JsonNode.class).<JsonNode>readValues(out).readAll();
    }

    void fails(int expected, String... words) {
        assertThat(code).as(err).isEqualTo(expected);
        assertThat(err).contains(words).doesNotContain("\tat ");
        assertThat(err.lines()).hasSizeLessThanOrEqualTo(2);
    }
}
