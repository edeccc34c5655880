package dev.cairn.table.internal.change;

import dev.cairn.codec.Key;
import dev.cairn.codec.Row;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.DuplicateKeys;
import dev.cairn.table.StagedTable;
import dev.cairn.table.WriteMode;
import dev.cairn.table.internal.catalog.Binding;
import dev.cairn.table.internal.catalog.Edit;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.read.BoundTable;
import dev.cairn.table.internal.read.TableSource;
import org.jspecify.annotations.Nullable;

/** The implementation of {@link StagedTable}. */
final class StagedRows<T> extends BoundTable<T> implements StagedTable<T> {
    private final StagedChanges changes;
    private final StagedChanges.Staging staging;

    StagedRows(StagedChanges changes, TableSource source, Binding<T> binding, StagedChanges.Staging staging) {
        super(source, binding);
        this.changes = changes;
        this.staging = staging;
    }

    @Override
    public void put(T row) {
        Binding<T> binding = binding();
        @Nullable Object[] values = binding.values(row);
        changes.add(staging, binding.key(values).bytes(), Edit.put(binding.table(), values));
    }

    @Override
    public void update(Key key, Row columns) {
        TableDef table = merging("update");
        changes.add(staging, table.keys().bytes(key), Edit.update(table, columns));
    }

    @Override
    public void delete(Key key) {
        changes.add(staging, merging("delete").keys().bytes(key), Edit.DELETE);
    }

    private TableDef merging(String action) {
        TableDef table = binding().table();
        if (staging.mode != WriteMode.MERGE) {
            throw new InvalidInputException(
                    table + " is staged in mode " + staging.mode + ", and only MERGE can " + action);
        }
        return table;
    }

    @Override
    public void onDuplicateKeys(DuplicateKeys rule) {
        changes.setDuplicates(staging, rule);
    }
}
