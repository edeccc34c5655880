package dev.cairn.cli;

import dev.cairn.codec.Column;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.table.TableOptions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How a file's rows become a table's.
 *
 * @param schema the table's schema once the import is done
 * @param columns the column that each of the file's columns fills, by the file's name for it
 * @param added the columns that the import adds to an existing table
 */
record ImportPlan(Schema schema, TableOptions options, Map<String, Column> columns, List<Column> added) {
    /** The key of a table that was given none. */
    static final String ROW_NUMBER = "_row";

    static boolean isKeyless(Schema schema) {
        return schema.keyColumns().equals(List.of(Column.required(ROW_NUMBER, Type.INT64)));
    }

    /** Whether the import numbers the rows, as the file has no numbers of its own. */
    boolean numbersRows() {
        return isKeyless(schema)
                && columns.values().stream().noneMatch(column -> column.name().equals(ROW_NUMBER));
    }

    /** The names of a staged row's values. */
    List<String> names() {
        return Stream.concat(
                        columns.values().stream().map(Column::name),
                        numbersRows() ? Stream.of(ROW_NUMBER) : Stream.empty())
                .toList();
    }
}
