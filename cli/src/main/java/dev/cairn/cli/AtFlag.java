package dev.cairn.cli;

import dev.cairn.table.Ref;
import picocli.CommandLine.Option;

/** The option that chooses a version. */
final class AtFlag {
    @Option(
            names = {"--at", "--branch"},
            paramLabel = "REF",
            description = "A version number, tag, branch or ISO instant; main by default.")
    private String at = "main";

    Ref ref() {
        return Arguments.ref(at);
    }
}
