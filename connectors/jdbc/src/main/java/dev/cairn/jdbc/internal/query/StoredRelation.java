package dev.cairn.jdbc.internal.query;

import dev.cairn.codec.Column;
import dev.cairn.codec.Key;
import dev.cairn.codec.Row;
import dev.cairn.codec.Type;
import dev.cairn.table.TableReader;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.calcite.linq4j.Enumerable;
import org.apache.calcite.linq4j.Linq4j;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.sql.type.SqlTypeName;

/** A table of a version or of a change set. */
public final class StoredRelation implements Relation {
    /** The column of {@link Key}s. No stored column's name starts with a space. */
    public static final String KEY = " key";

    private static final List<Column> LINEAGE = List.of(
            Column.nullable(Column.ROW_ID, Type.STRING),
            Column.nullable(Column.CREATED_VERSION, Type.INT64),
            Column.nullable(Column.UPDATED_VERSION, Type.INT64));

    private final TableReader<Row> table;
    private final List<Column> columns;
    private final boolean withKeys;

    private StoredRelation(TableReader<Row> table, Set<String> mentioned, boolean withKeys) {
        this.table = table;
        this.withKeys = withKeys;
        this.columns = Stream.concat(
                        table.schema().columns().stream(),
                        LINEAGE.stream()
                                .filter(column -> table.options().lineage()
                                        && mentioned.stream().anyMatch(column.name()::equalsIgnoreCase)))
                .toList();
    }

    /** The table's columns, and those of lineage that a statement has mentioned. */
    public static Relation of(TableReader<Row> table, Set<String> mentioned) {
        return new StoredRelation(table, mentioned, false);
    }

    /** Adds {@link #KEY}, which tells apart even the keys that differ by less than SQL's millisecond. */
    public static Relation withKeys(TableReader<Row> table, Set<String> mentioned) {
        return new StoredRelation(table, mentioned, true);
    }

    @Override
    public RelDataType rowType(RelDataTypeFactory types) {
        RelDataType row = SqlTypes.row(types, columns);
        return withKeys
                ? types.builder()
                        .addAll(row.getFieldList())
                        .add(KEY, SqlTypeName.ANY)
                        .build()
                : row;
    }

    @Override
    public List<Column> key() {
        return table.schema().keyColumns();
    }

    @Override
    public Enumerable<Object[]> rows(Access access, List<String> wanted, long limit) {
        List<String> keyNames = table.schema().primaryKey().columns();
        List<String> decoded = wanted.stream()
                .flatMap(name -> name.equals(KEY) ? keyNames.stream() : Stream.of(name))
                .distinct()
                .toList();
        TableReader<Row> reader = table.project(decoded.toArray(String[]::new));
        int[] positions = wanted.stream().mapToInt(decoded::indexOf).toArray();
        return read(reader, access, limit).select(row -> {
            Object[] values = new Object[positions.length];
            for (int i = 0; i < positions.length; i++) {
                values[i] = positions[i] < 0 ? reader.keyOf(row) : row.get(positions[i]);
            }
            return values;
        });
    }

    /** Linq4j closes an iterator that can be closed. Reads after the first may pass the limit, which the plan also applies. */
    private static Enumerable<Row> read(TableReader<Row> reader, Access access, long limit) {
        if (access instanceof Access.Scans scans) {
            return Linq4j.concat(scans.scans().stream()
                    .map(scan -> Linq4j.<Row>asEnumerable(() -> reader.scan(scan.limit(limit))))
                    .toList());
        }
        List<Key> keys = ((Access.Gets) access)
                .keys().stream().map(parts -> reader.key(parts.toArray())).toList();
        return Linq4j.asEnumerable(() -> (keys.size() == 1
                        ? reader.get(keys.get(0)).stream()
                        : reader.multiGet(keys).stream().flatMap(Optional::stream))
                .iterator());
    }
}
