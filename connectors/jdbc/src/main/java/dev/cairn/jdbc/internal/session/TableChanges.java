package dev.cairn.jdbc.internal.session;

import dev.cairn.codec.Key;
import dev.cairn.codec.Row;
import dev.cairn.jdbc.internal.query.Relation;
import dev.cairn.jdbc.internal.query.StoredRelation;
import dev.cairn.table.TableReader;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Stages a statement's rows in the transaction's change set. */
final class TableChanges extends Changes<Key> {
    TableChanges(Scope scope, String table) {
        super(scope, table, scope.transaction().table(table).schema());
    }

    @Override
    Relation relation(Set<String> lineage) {
        return StoredRelation.withKeys(scope.transaction().table(table), lineage);
    }

    @Override
    String identityColumn() {
        return StoredRelation.KEY;
    }

    @Override
    Key identity(Object value) {
        return (Key) value;
    }

    @Override
    void insert(List<Row> rows) {
        TableReader<Row> stored = scope.transaction().table(table);
        Map<Key, Row> whole = new LinkedHashMap<>();
        for (Row row : rows) {
            Row filled = withDefaults(row);
            Key key = stored.keyOf(filled);
            if (whole.put(key, filled) != null) {
                throw duplicate(key);
            }
        }
        for (Optional<Row> existing : stored.multiGet(List.copyOf(whole.keySet()))) {
            if (existing.isPresent()) {
                throw duplicate(stored.keyOf(existing.get()));
            }
        }
        scope.transaction().stage(table, staged -> whole.values().forEach(staged::put));
    }

    private Row withDefaults(Row row) {
        Map<String, @Nullable Object> given = row.toMap();
        return Row.from(
                schema.names(),
                schema.columns().stream()
                        .map(column -> given.containsKey(column.name())
                                ? given.get(column.name())
                                : Assignment.convert(column, column.defaultValue()))
                        .toList());
    }

    private RuntimeException duplicate(Key key) {
        return SqlErrors.refuse(
                SqlErrors.DUPLICATE_KEY, "table '" + table + "' has a row with key " + key + " already");
    }

    @Override
    void update(Map<Key, Row> changes) {
        scope.transaction().stage(table, staged -> changes.forEach(staged::update));
    }

    @Override
    void delete(Set<Key> rows) {
        scope.transaction().stage(table, staged -> rows.forEach(staged::delete));
    }
}
