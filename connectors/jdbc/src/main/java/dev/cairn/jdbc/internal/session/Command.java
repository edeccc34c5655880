package dev.cairn.jdbc.internal.session;

import dev.cairn.jdbc.internal.query.Plan;
import java.util.List;
import org.apache.calcite.sql.SqlDelete;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlInsert;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlSelect;
import org.apache.calcite.sql.SqlUpdate;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.jspecify.annotations.Nullable;

/** A parsed statement. It runs once, since Calcite rewrites the tree as it validates it. */
public sealed interface Command permits Command.Query, Command.Change, Command.DropTable, Command.Control, CreateTable {
    default int parameterCount() {
        return 0;
    }

    /** A query, or the query behind a change that is to be explained. */
    record Query(SqlNode statement, boolean explain, int parameterCount) implements Command {}

    /** An INSERT, UPDATE or DELETE. */
    record Change(String table, SqlNode statement, int parameterCount) implements Command {}

    /** A DROP TABLE. */
    record DropTable(String table, boolean ifExists) implements Command {}

    /** The start or end of a transaction. */
    enum Control implements Command {
        BEGIN,
        COMMIT,
        ROLLBACK
    }

    static Command parse(String sql) {
        Tokens tokens = new Tokens(sql);
        if (tokens.count(";") > 0) {
            throw SqlErrors.refuse(SqlErrors.BAD_STATEMENT, "expected one statement, found several");
        }
        for (Control control : Control.values()) {
            if (tokens.take(control.name()) || (control == Control.BEGIN && tokens.take("START"))) {
                if (!tokens.take("TRANSACTION")) {
                    tokens.take("WORK");
                }
                tokens.expectEnd();
                return control;
            }
        }
        if (tokens.take("CREATE")) {
            return CreateTable.parse(tokens);
        }
        if (tokens.take("DROP")) {
            tokens.expect("TABLE");
            boolean ifExists = tokens.take("IF", "EXISTS");
            DropTable drop = new DropTable(tokens.identifier(), ifExists);
            tokens.expectEnd();
            return drop;
        }
        boolean explain = tokens.take("EXPLAIN", "PLAN", "FOR") || tokens.take("EXPLAIN");
        SqlNode node = Plan.parse(tokens.rest());
        int parameters = tokens.count("?");
        if (node.isA(SqlKind.QUERY)) {
            return new Query(node, explain, parameters);
        }
        SqlNode target = node instanceof SqlInsert insert && !insert.isUpsert()
                ? insert.getTargetTable()
                : node instanceof SqlUpdate update
                        ? update.getTargetTable()
                        : node instanceof SqlDelete delete ? delete.getTargetTable() : null;
        if (!(target instanceof SqlIdentifier table) || !table.isSimple()) {
            throw SqlErrors.refuse(
                    SqlErrors.UNSUPPORTED,
                    "expected a query, or INSERT, UPDATE, DELETE, CREATE TABLE or DROP TABLE on one table");
        }
        if (explain) {
            SqlNode query = node instanceof SqlInsert insert
                    ? insert.getSource()
                    : Changes.matching(node, table, List.of(SqlIdentifier.STAR));
            return new Query(query, true, parameters);
        }
        return new Change(table.getSimple(), node, parameters);
    }

    static SqlNode select(List<SqlNode> items, @Nullable SqlNode from, @Nullable SqlNode where) {
        SqlSelect select = (SqlSelect) Plan.parse("SELECT 1");
        select.setSelectList(new SqlNodeList(items, SqlParserPos.ZERO));
        select.setFrom(from);
        select.setWhere(where);
        return select;
    }
}
