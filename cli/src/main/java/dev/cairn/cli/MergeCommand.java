package dev.cairn.cli;

import dev.cairn.codec.Row;
import dev.cairn.errors.ConflictException;
import dev.cairn.table.MergeResult;
import dev.cairn.table.OnConflict;
import dev.cairn.table.Ref;
import dev.cairn.table.Store;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Merge a version into a branch, row by row.",
        footer = {"  cairn merge data trial --dry-run", "  cairn merge data trial --branch main --on-conflict source"})
final class MergeCommand extends StoreAction {
    @Parameters(index = "1", paramLabel = "SOURCE", description = "A branch, tag or version number.")
    private String source = "";

    @Option(
            names = "--on-conflict",
            paramLabel = "RULE",
            description = "For a row that both sides changed: fail (the default), source or target.")
    private OnConflict onConflict = OnConflict.FAIL;

    @Option(names = "--dry-run", description = "Say what would happen, and change nothing.")
    private boolean dryRun;

    @Mixin
    private CommitFlags commit = new CommitFlags();

    @Override
    int run(Store store) {
        Ref ref = Arguments.ref(source);
        MergeResult result = dryRun ? store.previewMerge(ref, onConflict, commit.options()) : merge(store, ref);
        if (result.outcome() == MergeResult.Outcome.CONFLICTS) {
            terminal()
                    .print(
                            List.of("table", "key", "base", "source", "target"),
                            result.conflicts().stream(),
                            conflict -> Arrays.asList(
                                    conflict.table(),
                                    conflict.key().parts(),
                                    conflict.base().orElse(null),
                                    conflict.source().orElse(null),
                                    conflict.target().orElse(null)));
            terminal()
                    .say("cairn: rows in conflict: " + result.conflictCount()
                            + "; nothing was changed. --on-conflict source or target settles them");
            return Exit.CONFLICT;
        }
        boolean moved = !dryRun && result.outcome() != MergeResult.Outcome.UP_TO_DATE;
        Row row = Row.of(
                "outcome",
                moved ? "created" : "unchanged",
                "version",
                result.version(),
                "merge",
                Terminal.word(result.outcome()));
        return done(Terminal.with(row, result.counts()).with("conflicts", result.conflictCount()));
    }

    /** Merges or, if rows conflict, gives the preview that lists them. */
    private MergeResult merge(Store store, Ref ref) {
        try {
            return store.merge(ref, onConflict, commit.options());
        } catch (ConflictException e) {
            MergeResult preview = store.previewMerge(ref, onConflict, commit.options());
            if (preview.outcome() != MergeResult.Outcome.CONFLICTS) {
                throw e;
            }
            return preview;
        }
    }
}
