package dev.cairn.cli;

import dev.cairn.table.ChangeSet;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.CommitResult;
import dev.cairn.table.Store;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every subcommand that commits. */
final class CommitFlags {
    @Option(names = "--branch", paramLabel = "NAME", description = "The branch to commit to; main by default.")
    String branch = "main";

    @Option(
            names = {"-m", "--message"},
            paramLabel = "TEXT",
            description = "Words for the log.")
    private String message = "";

    @Option(
            names = "--commit-id",
            paramLabel = "ID",
            description = "Makes the command safe to repeat: an id commits once.")
    private @Nullable String commitId;

    @Option(
            names = "--expect",
            paramLabel = "VERSION",
            description = "Fail if others have made changes since this version.")
    private @Nullable Long expect;

    @Option(names = "--take-over", description = "Fence writers that have claimed the shards.")
    private boolean takeOver;

    // Not UUID.randomUUID(), whose generator is slow to start.
    private final String randomId = new UUID(
                    ThreadLocalRandom.current().nextLong(),
                    ThreadLocalRandom.current().nextLong())
            .toString();

    String id() {
        return commitId != null ? commitId : randomId;
    }

    boolean isForOneCommit() {
        return commitId != null || expect != null;
    }

    CommitOptions options() {
        return optionsForMany().commitId(id());
    }

    /** With an id only if the user gave one. */
    CommitOptions optionsForMany() {
        CommitOptions options = CommitOptions.defaults()
                .branch(branch)
                .message(message)
                .takeOver(takeOver)
                .producer("cairn");
        options = commitId == null ? options : options.commitId(commitId);
        return expect == null ? options : options.expect(expect);
    }

    /** The result of an earlier run with this commit id, whose work a repeat would otherwise trip over. */
    Optional<CommitResult> earlier(Store store) {
        if (commitId == null || store.findCommit(branch, commitId).isEmpty()) {
            return Optional.empty();
        }
        try (ChangeSet repeat = store.begin(options())) {
            return Optional.of(repeat.commit());
        }
    }

    /** Makes one version of some changes. */
    CommitResult commit(Store store, Consumer<ChangeSet> changes) {
        return earlier(store).orElseGet(() -> {
            try (ChangeSet set = store.begin(options())) {
                changes.accept(set);
                return set.commit();
            }
        });
    }
}
