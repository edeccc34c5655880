package dev.cairn.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(description = "Print a completion script for bash and zsh.", footer = "  source <(cairn completion)")
final class CompletionCommand extends Action {
    @Override
    public Integer call() {
        terminal().printText(AutoComplete.bash("cairn", root().commandLine()));
        return Exit.DONE;
    }
}
