package dev.cairn.cli;

import dev.cairn.codec.Row;
import dev.cairn.table.TableReader;
import dev.cairn.table.Tables;
import picocli.CommandLine.Parameters;

/** A subcommand on one table of a store. */
abstract class TableAction extends StoreAction {
    @Parameters(index = "1", paramLabel = "TABLE", description = "The table's name.")
    String table = "";

    final TableReader<Row> table(Tables tables) {
        return tables.table(Arguments.table(tables, table));
    }
}
