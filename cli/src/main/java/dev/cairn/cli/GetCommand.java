package dev.cairn.cli;

import dev.cairn.codec.Row;
import dev.cairn.table.Store;
import dev.cairn.table.TableReader;
import dev.cairn.table.View;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        description = "Print one row.",
        footer = {"  cairn get data orders 7 42", "  cairn get data orders 7 42 --columns status --at 3"})
final class GetCommand extends TableAction {
    @Parameters(index = "2..*", arity = "1..*", paramLabel = "PART", description = "The key's fields, in order.")
    private List<String> parts = new ArrayList<>();

    @Mixin
    private ColumnFlags columns = new ColumnFlags();

    @Mixin
    private AtFlag at = new AtFlag();

    @Override
    int run(Store store) {
        try (View view = store.view(at.ref())) {
            TableReader<Row> rows = table(view);
            Optional<Row> row = columns.project(rows).get(rows.key(Arguments.key(rows.schema(), parts)));
            return row.isPresent() ? done(row.get()) : notFound(table, parts);
        }
    }
}
