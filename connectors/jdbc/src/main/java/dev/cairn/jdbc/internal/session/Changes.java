package dev.cairn.jdbc.internal.session;

import dev.cairn.codec.Column;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.jdbc.internal.query.Plan;
import dev.cairn.jdbc.internal.query.Relation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlDelete;
import org.apache.calcite.sql.SqlDynamicParam;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlInsert;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlUpdate;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.jspecify.annotations.Nullable;

/**
 * Works out the rows of an INSERT, UPDATE or DELETE by a query, and checks them all before a subclass applies any. So a
 * statement never reads its own changes, and one that fails for a row changes none.
 *
 * @param <K> what identifies a row
 */
abstract class Changes<K> {
    /** No table's name starts with a space. */
    private static final String TARGET = " target";

    final Scope scope;
    final String table;
    final Schema schema;

    Changes(Scope scope, String table, Schema schema) {
        this.scope = scope;
        this.table = table;
        this.schema = schema;
    }

    /** The table, with a column that identifies its rows. */
    abstract Relation relation(Set<String> lineage);

    abstract String identityColumn();

    abstract K identity(Object value);

    /** Each row has only the columns that were given a value. */
    abstract void insert(List<Row> rows);

    abstract void update(Map<K, Row> changes);

    abstract void delete(Set<K> rows);

    /** Carries out a statement, and gives its row count. */
    final long apply(SqlNode statement) {
        if (statement instanceof SqlInsert insert) {
            List<Row> rows = inserted(insert);
            if (!rows.isEmpty()) {
                insert(rows);
            }
            return rows.size();
        }
        Map<K, Row> rows = affected(statement);
        if (rows.isEmpty()) {
            return 0;
        }
        if (statement instanceof SqlUpdate) {
            update(rows);
        } else {
            delete(rows.keySet());
        }
        return rows.size();
    }

    private List<Row> inserted(SqlInsert insert) {
        List<Column> columns =
                insert.getTargetColumnList() == null ? schema.columns() : columns(insert.getTargetColumnList());
        List<Row> rows = new ArrayList<>();
        if (insert.getSource().getKind() == SqlKind.VALUES) {
            for (SqlNode tuple : ((SqlCall) insert.getSource()).getOperandList()) {
                List<SqlNode> cells = ((SqlCall) tuple).getOperandList();
                checkWidth(columns, cells.size());
                List<Column> given = new ArrayList<>();
                List<@Nullable Object> values = new ArrayList<>();
                for (int i = 0; i < cells.size(); i++) {
                    if (cells.get(i).getKind() != SqlKind.DEFAULT) {
                        given.add(columns.get(i));
                        values.add(scope.evaluate(cells.get(i)));
                    }
                }
                rows.add(row(given, values));
            }
        } else {
            Plan plan = scope.plan(insert.getSource());
            checkWidth(columns, plan.rowType().getFieldCount());
            scope.list(plan).forEach(values -> rows.add(row(columns, Arrays.asList(values))));
        }
        return rows;
    }

    /** The rows that an UPDATE or DELETE matches, with the values that it sets. */
    private Map<K, Row> affected(SqlNode statement) {
        List<Column> columns =
                statement instanceof SqlUpdate update ? columns(update.getTargetColumnList()) : List.of();
        List<SqlNode> sources = statement instanceof SqlUpdate update ? update.getSourceExpressionList() : List.of();
        for (Column column : columns) {
            if (schema.primaryKey().columns().contains(column.name())) {
                throw SqlErrors.refuse(
                        SqlErrors.BAD_STATEMENT,
                        "column '" + column.name() + "' is in the key of '" + table + "', and cannot be updated");
            }
        }
        List<SqlNode> items = new ArrayList<>(List.of(new SqlIdentifier(identityColumn(), SqlParserPos.ZERO)));
        sources.stream().filter(source -> !isConstant(source)).forEach(items::add);
        SqlNode query = matching(statement, new SqlIdentifier(TARGET, SqlParserPos.ZERO), items);
        Set<String> lineage = Set.of(Column.ROW_ID, Column.CREATED_VERSION, Column.UPDATED_VERSION);
        Map<K, Row> rows = new LinkedHashMap<>();
        for (Object[] found : scope.list(scope.plan(query, Map.of(TARGET, () -> relation(lineage))))) {
            List<@Nullable Object> values = new ArrayList<>();
            int next = 1;
            for (SqlNode source : sources) {
                values.add(isConstant(source) ? scope.evaluate(source) : found[next++]);
            }
            rows.put(identity(found[0]), row(columns, values));
        }
        return rows;
    }

    private static boolean isConstant(SqlNode node) {
        return node instanceof SqlDynamicParam || Literals.isPlain(node);
    }

    /** A query for the rows that an UPDATE or DELETE matches, read from {@code source}. */
    static SqlNode matching(SqlNode statement, SqlIdentifier source, List<SqlNode> items) {
        SqlNode name;
        SqlNode condition;
        if (statement instanceof SqlUpdate update) {
            name = update.getAlias() != null ? update.getAlias() : update.getTargetTable();
            condition = update.getCondition();
        } else {
            SqlDelete delete = (SqlDelete) statement;
            name = delete.getAlias() != null ? delete.getAlias() : delete.getTargetTable();
            condition = delete.getCondition();
        }
        return Command.select(
                items, SqlStdOperatorTable.AS.createCall(SqlParserPos.ZERO, source, SqlNode.clone(name)), condition);
    }

    private List<Column> columns(List<SqlNode> names) {
        List<Column> columns = new ArrayList<>();
        for (SqlNode node : names) {
            List<String> parts = ((SqlIdentifier) node).names;
            String name = String.join(".", parts);
            Column column = Scope.match(name, schema.names())
                    .flatMap(schema::column)
                    .orElseThrow(() -> SqlErrors.refuse(
                            SqlErrors.BAD_STATEMENT,
                            "table '" + table + "' has no column '" + name + "'; it has " + schema.names()));
            if (columns.contains(column)) {
                throw SqlErrors.refuse(SqlErrors.BAD_STATEMENT, "column '" + name + "' is named twice");
            }
            columns.add(column);
        }
        return columns;
    }

    private void checkWidth(List<Column> columns, int values) {
        if (columns.size() != values) {
            throw SqlErrors.refuse(
                    SqlErrors.BAD_STATEMENT,
                    "expected " + columns.size() + " values for '" + table + "', found " + values);
        }
    }

    private static Row row(List<Column> columns, List<@Nullable Object> values) {
        List<@Nullable Object> converted = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            converted.add(Assignment.convert(columns.get(i), values.get(i)));
        }
        return Row.from(columns.stream().map(Column::name).toList(), converted);
    }
}
