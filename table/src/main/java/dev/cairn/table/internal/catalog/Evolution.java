package dev.cairn.table.internal.catalog;

import dev.cairn.codec.Column;
import dev.cairn.codec.PrimaryKey;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.codec.internal.BadValue;
import dev.cairn.codec.internal.Limits;
import dev.cairn.codec.internal.Selected;
import dev.cairn.codec.internal.Values;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.SchemaChange;
import dev.cairn.table.TableOptions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Creates tables and changes their schemas. It refuses, with the reason, whatever would need rows rewritten. */
public final class Evolution {
    private final int buckets;
    private final IntUnaryOperator ids;

    /** {@code ids} reserves so many ids and gives the first. It is called only once a change is known to be valid. */
    public Evolution(int buckets, IntUnaryOperator ids) {
        this.buckets = buckets;
        this.ids = ids;
    }

    /** Adds a table, unless an identical one exists. */
    public Catalog create(Catalog catalog, String name, Schema schema, TableOptions options) {
        TableDef existing = catalog.find(name);
        if (existing == null) {
            return catalog.with(TableDef.create(name, schema, options, buckets, ids));
        }
        List<String> differences = differences(existing, schema.primaryKey(), options);
        for (Column column : schema.columns()) {
            Column found = existing.schema().column(column.name()).orElse(null);
            if (!column.equals(found)) {
                differences.add("expected column " + column + ", found " + (found == null ? "none" : found));
            }
        }
        existing.schema().columns().stream()
                .filter(column -> schema.column(column.name()).isEmpty())
                .forEach(column -> differences.add("it also has column " + column));
        if (differences.isEmpty() && !existing.schema().equals(schema)) {
            differences.add("expected the column order " + schema.names() + ", found "
                    + existing.schema().names());
        }
        refuse(existing, differences);
        return catalog;
    }

    /** Creates a record's table, or adds the record's new columns to it. Null options accept any. */
    public Catalog fit(
            Catalog catalog,
            String name,
            Class<? extends Record> type,
            PrimaryKey key,
            @Nullable TableOptions options) {
        Schema wanted = Schema.of(type, key);
        TableDef existing = catalog.find(name);
        Catalog fitted;
        if (existing == null) {
            fitted = create(catalog, name, wanted, options == null ? TableOptions.defaults() : options);
        } else {
            refuse(existing, differences(existing, key, options == null ? existing.options() : options));
            fitted = alter(
                    catalog,
                    name,
                    wanted.columns().stream()
                            .filter(column ->
                                    existing.schema().column(column.name()).isEmpty())
                            .<SchemaChange>map(SchemaChange.AddColumn::new)
                            .toList());
        }
        // Before anything is committed, so that a record that cannot be bound changes nothing.
        fitted.get(name).bind(type);
        return fitted;
    }

    private static List<String> differences(TableDef existing, PrimaryKey key, TableOptions options) {
        List<String> differences = new ArrayList<>();
        if (!existing.schema().primaryKey().equals(key)) {
            differences.add("expected primary key " + key + ", found "
                    + existing.schema().primaryKey());
        }
        if (!existing.options().equals(options)) {
            differences.add("expected " + options + ", found " + existing.options());
        }
        return differences;
    }

    private static void refuse(TableDef existing, List<String> differences) {
        if (!differences.isEmpty()) {
            throw new InvalidInputException(existing + " exists and differs: " + String.join("; ", differences));
        }
    }

    public Catalog alter(Catalog catalog, String name, List<SchemaChange> changes) {
        TableDef table = catalog.get(name);
        Draft draft = new Draft(table);
        changes.forEach(draft::apply);
        Schema schema = draft.schema();
        if (!schema.equals(table.schema())
                || !draft.columnIds.equals(table.current().columnIds())) {
            int first = ids.applyAsInt(1 + Collections.frequency(draft.columnIds, Selected.NO_ID));
            for (int i = 0, next = first + 1; i < draft.columnIds.size(); i++) {
                if (draft.columnIds.get(i) == Selected.NO_ID) {
                    draft.columnIds.set(i, next++);
                }
            }
            table = table.withSchema(first, schema, draft.columnIds);
        }
        return catalog.with(table.withName(draft.name));
    }

    /** A table partway through a list of changes. */
    private static final class Draft {
        private final TableDef table;
        private final List<Column> columns;
        private final List<Integer> columnIds;
        private final List<String> key;
        private String name;

        Draft(TableDef table) {
            this.table = table;
            this.columns = new ArrayList<>(table.schema().columns());
            this.columnIds = new ArrayList<>(table.current().columnIds());
            this.key = new ArrayList<>(table.schema().primaryKey().columns());
            this.name = table.name();
        }

        Schema schema() {
            return new Schema(
                    columns, new PrimaryKey(key, key.subList(0, table.keys().bucketFields())));
        }

        void apply(SchemaChange change) {
            if (change instanceof SchemaChange.AddColumn add) {
                checkFree(add.column().name());
                if (!add.column().nullable() && add.column().defaultText() == null) {
                    throw refusal(
                            add.column().name(),
                            "a new column must be nullable or have a default, since existing rows have no value for it");
                }
                columns.add(add.column());
                columnIds.add(Selected.NO_ID);
            } else if (change instanceof SchemaChange.DropColumn drop) {
                int index = outsideKey(drop.name());
                columns.remove(index);
                columnIds.remove(index);
            } else if (change instanceof SchemaChange.RenameColumn rename) {
                Column column = columns.get(indexOf(rename.name()));
                checkFree(rename.newName());
                columns.set(
                        indexOf(rename.name()),
                        new Column(rename.newName(), column.type(), column.nullable(), column.defaultText()));
                Collections.replaceAll(key, rename.name(), rename.newName());
            } else if (change instanceof SchemaChange.WidenColumn widen) {
                Column column = columns.get(outsideKey(widen.name()));
                if (!Values.widens(column.type(), widen.type())) {
                    throw refusal(widen.name(), column.type() + " cannot become " + widen.type() + " without loss");
                }
                columns.set(indexOf(widen.name()), widened(column, widen.type(), column.nullable()));
            } else if (change instanceof SchemaChange.MakeNullable relax) {
                Column column = columns.get(outsideKey(relax.name()));
                columns.set(indexOf(relax.name()), widened(column, column.type(), true));
            } else {
                name = Limits.checkName("table", ((SchemaChange.RenameTable) change).newName());
            }
        }

        private int indexOf(String column) {
            return IntStream.range(0, columns.size())
                    .filter(i -> columns.get(i).name().equals(column))
                    .findFirst()
                    .orElseThrow(() -> refusal(column, "there is no such column"));
        }

        private int outsideKey(String column) {
            if (key.contains(column)) {
                throw refusal(column, "a key field can only be renamed, since every row is stored under its key");
            }
            return indexOf(column);
        }

        private void checkFree(String column) {
            if (columns.stream().anyMatch(other -> other.name().equals(column))) {
                throw refusal(column, "there is already such a column");
            }
        }

        private InvalidInputException refusal(String column, String reason) {
            return new BadValue(reason).in(table.name(), column);
        }
    }

    /** A column with a wider type, and its default carried over as a value. */
    public static Column widened(Column column, Type type, boolean nullable) {
        Column wide = new Column(column.name(), type, nullable, null);
        Object fallback = column.defaultValue();
        return fallback == null ? wide : wide.withDefault(fallback);
    }
}
