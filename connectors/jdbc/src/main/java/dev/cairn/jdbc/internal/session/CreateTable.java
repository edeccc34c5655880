package dev.cairn.jdbc.internal.session;

import dev.cairn.codec.Column;
import dev.cairn.codec.PrimaryKey;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.jdbc.internal.query.Plan;
import dev.cairn.jdbc.internal.query.SqlTypes;
import dev.cairn.table.TableOptions;
import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.runtime.CalciteException;
import org.apache.calcite.sql.SqlLiteral;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlSelect;
import org.jspecify.annotations.Nullable;

/** A CREATE TABLE. Its types and defaults are kept as text, for Calcite to read. */
record CreateTable(String table, boolean ifNotExists, List<Definition> columns, List<String> key, boolean lineage)
        implements Command {
    private static final String[] ENDS = {",", ")", "NOT", "NULL", "DEFAULT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES"
    };

    /** One column. */
    record Definition(
            String name,
            String type,
            boolean notNull,
            @Nullable String defaultValue) {}

    static CreateTable parse(Tokens tokens) {
        tokens.expect("TABLE");
        boolean ifNotExists = tokens.take("IF", "NOT", "EXISTS");
        String table = tokens.identifier();
        List<Definition> columns = new ArrayList<>();
        List<List<String>> keys = new ArrayList<>();
        tokens.expect("(");
        do {
            if (tokens.take("PRIMARY", "KEY")) {
                List<String> key = new ArrayList<>();
                tokens.expect("(");
                do {
                    key.add(tokens.identifier());
                } while (tokens.take(","));
                tokens.expect(")");
                keys.add(key);
            } else {
                columns.add(definition(tokens, keys));
            }
        } while (tokens.take(","));
        tokens.expect(")");
        boolean lineage = tokens.take("WITH", "LINEAGE");
        tokens.expectEnd();
        if (keys.size() != 1) {
            throw SqlErrors.refuse(
                    SqlErrors.BAD_STATEMENT, "table '" + table + "' needs one PRIMARY KEY, found " + keys.size());
        }
        return new CreateTable(table, ifNotExists, columns, keys.get(0), lineage);
    }

    private static Definition definition(Tokens tokens, List<List<String>> keys) {
        String name = tokens.identifier();
        String type = tokens.textUntil("a type", ENDS);
        boolean notNull = false;
        String defaultValue = null;
        while (true) {
            if (tokens.take("NOT", "NULL")) {
                notNull = true;
            } else if (tokens.take("PRIMARY", "KEY")) {
                keys.add(List.of(name));
            } else if (tokens.take("DEFAULT")) {
                defaultValue = tokens.textUntil("a value", ENDS);
            } else if (!tokens.take("NULL")) {
                return new Definition(name, type, notNull, defaultValue);
            }
        }
    }

    void run(Scope scope) {
        if (scope.find(table).isPresent()) {
            if (ifNotExists) {
                return;
            }
            throw SqlErrors.refuse(SqlErrors.BAD_STATEMENT, "table '" + table + "' exists already");
        }
        List<String> names = columns.stream().map(Definition::name).toList();
        String[] keyNames =
                key.stream().map(name -> Scope.match(name, names).orElse(name)).toArray(String[]::new);
        Schema.Builder schema = Schema.builder();
        for (Definition definition : columns) {
            boolean nullable = !definition.notNull() && !List.of(keyNames).contains(definition.name());
            Column column = new Column(definition.name(), type(scope, definition), nullable, null);
            Object value = definition.defaultValue() == null
                    ? null
                    : Assignment.convert(column, constant(scope, definition.defaultValue()));
            schema.add(value == null ? column : column.withDefault(value));
        }
        Schema built = schema.build(PrimaryKey.primaryKey(keyNames));
        scope.transaction()
                .changes()
                .createTable(table, built, TableOptions.defaults().lineage(lineage));
    }

    private static Type type(Scope scope, Definition definition) {
        if (definition.type().equalsIgnoreCase("TEXT")) {
            return Type.STRING;
        }
        try {
            Plan plan = scope.plan(Plan.parse("SELECT CAST(NULL AS " + definition.type() + ")"));
            return SqlTypes.toCairn(plan.rowType().getFieldList().get(0).getType());
        } catch (CalciteException e) {
            throw SqlErrors.refuse(
                    SqlErrors.BAD_STATEMENT,
                    "column '" + definition.name() + "' has an unknown type: " + definition.type());
        }
    }

    /** A default is stored as a value, so one such as CURRENT_DATE would silently stand still. */
    private static @Nullable Object constant(Scope scope, String text) {
        SqlNode value =
                ((SqlSelect) Plan.parse("SELECT " + text)).getSelectList().get(0);
        if (!(value instanceof SqlLiteral)) {
            throw SqlErrors.refuse(SqlErrors.BAD_STATEMENT, "a default must be a literal, found " + text);
        }
        return scope.evaluate(value);
    }
}
