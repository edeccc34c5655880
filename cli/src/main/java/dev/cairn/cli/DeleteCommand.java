package dev.cairn.cli;

import dev.cairn.codec.Key;
import dev.cairn.codec.Row;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.CommitResult;
import dev.cairn.table.Store;
import dev.cairn.table.TableReader;
import dev.cairn.table.WriteMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        description = "Remove one row, as one version.",
        footer = "  cairn delete data orders 7 42 --message 'Entered twice'")
final class DeleteCommand extends TableAction {
    @Parameters(index = "2..*", arity = "1..*", paramLabel = "PART", description = "The key's fields, in order.")
    private List<String> parts = new ArrayList<>();

    @Mixin
    private CommitFlags commit = new CommitFlags();

    @Override
    int run(Store store) {
        Optional<CommitResult> earlier = commit.earlier(store);
        if (earlier.isPresent()) {
            return done(earlier.get());
        }
        try (ChangeSet changes = store.begin(commit.options())) {
            TableReader<Row> rows = table(changes);
            Key key = rows.key(Arguments.key(rows.schema(), parts));
            if (rows.get(key).isEmpty()) {
                return notFound(table, parts);
            }
            changes.stage(table, WriteMode.MERGE).delete(key);
            return done(changes.commit());
        }
    }
}
