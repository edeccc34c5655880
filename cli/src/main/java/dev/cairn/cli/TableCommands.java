package dev.cairn.cli;

import dev.cairn.codec.Column;
import dev.cairn.codec.PrimaryKey;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.SchemaChange;
import dev.cairn.table.Store;
import dev.cairn.table.View;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The subcommands on tables and their schemas. */
final class TableCommands {
    private TableCommands() {}

    @Command(description = "List the tables.", footer = "  cairn tables data")
    static final class ListTables extends StoreAction {
        @Mixin
        private AtFlag at = new AtFlag();

        @Override
        int run(Store store) {
            try (View view = store.view(at.ref())) {
                terminal()
                        .print(
                                List.of("name", "rows", "key", "lineage", "ttl"),
                                view.tableNames().stream().map(view::table),
                                table -> Arrays.asList(
                                        table.name(),
                                        view.rowCount(table.name()),
                                        table.schema().primaryKey().columns(),
                                        table.options().lineage(),
                                        table.options()
                                                .ttl()
                                                .map(Duration::toString)
                                                .orElse(null)));
            }
            return Exit.DONE;
        }
    }

    @Command(
            description = "Show a table's schema. As JSON, it is what import --schema reads.",
            footer = "  cairn schema data orders --format json > orders.schema.json")
    static final class ShowSchema extends TableAction {
        @Mixin
        private AtFlag at = new AtFlag();

        @Override
        int run(Store store) {
            try (View view = store.view(at.ref())) {
                Schema schema = table(view).schema();
                if (terminal().format() == Terminal.Format.JSON) {
                    terminal().printText(schema.toJson());
                } else {
                    terminal()
                            .print(
                                    List.of("column", "type", "nullable", "key", "default"),
                                    schema.columns().stream(),
                                    column -> Arrays.asList(
                                            column.name(),
                                            column.type().toString(),
                                            column.nullable(),
                                            role(schema.primaryKey(), column.name()),
                                            column.defaultText()));
                }
            }
            return Exit.DONE;
        }

        private static @Nullable String role(PrimaryKey key, String column) {
            int index = key.columns().indexOf(column);
            return index < 0 ? null : (index + 1) + (key.bucketKey().contains(column) ? ", bucket" : "");
        }
    }

    @Command(
            description =
                    "Change a table's columns, rewriting no row. Drops apply first, then renames, widenings and additions.",
            footer = "  cairn alter data orders --add note=string --rename total=amount --widen 'amount=decimal(18,2)'")
    static final class Alter extends TableAction {
        @Option(names = "--add", paramLabel = "NAME=TYPE", description = "Add a nullable column.")
        private List<String> add = new ArrayList<>();

        @Option(names = "--drop", paramLabel = "NAME", description = "Drop a column.")
        private List<String> drop = new ArrayList<>();

        @Option(names = "--rename", paramLabel = "OLD=NEW", description = "Rename a column.")
        private List<String> rename = new ArrayList<>();

        @Option(names = "--widen", paramLabel = "NAME=TYPE", description = "Give a column a wider type.")
        private List<String> widen = new ArrayList<>();

        @Mixin
        private CommitFlags commit = new CommitFlags();

        @Override
        int run(Store store) {
            return done(commit.commit(
                    store, set -> set.alterTable(table, changes(table(set).schema()))));
        }

        private SchemaChange[] changes(Schema schema) {
            List<String> names = new ArrayList<>(schema.names());
            List<SchemaChange> changes = new ArrayList<>();
            drop.forEach(name -> changes.add(new SchemaChange.DropColumn(Arguments.column(name, names))));
            for (Pair pair : Pair.all("--rename", rename)) {
                changes.add(new SchemaChange.RenameColumn(Arguments.column(pair.name(), names), pair.value()));
                names.add(pair.value());
            }
            Pair.all("--widen", widen)
                    .forEach(pair -> changes.add(new SchemaChange.WidenColumn(
                            Arguments.column(pair.name(), names), Type.parse(pair.value()))));
            Pair.all("--add", add)
                    .forEach(pair -> changes.add(
                            new SchemaChange.AddColumn(Column.nullable(pair.name(), Type.parse(pair.value())))));
            if (changes.isEmpty()) {
                throw new InvalidInputException("nothing to alter: give --add, --drop, --rename or --widen");
            }
            return changes.toArray(SchemaChange[]::new);
        }
    }

    @Command(description = "Drop a table. Earlier versions keep it.", footer = "  cairn drop data orders")
    static final class Drop extends TableAction {
        @Mixin
        private CommitFlags commit = new CommitFlags();

        @Override
        int run(Store store) {
            return done(commit.commit(store, set -> set.dropTable(Arguments.table(set, table))));
        }
    }
}
