package dev.cairn.table;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cairn.Cairn;
import dev.cairn.codec.Column;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random schema changes between writes, publishes and reopens, against a model that rewrites its rows at each change. */
class SchemaModelTest {
    private static final List<String> NAMES = List.of("a", "b", "c", "d", "e", "f");
    private static final List<Type> FIRST_TYPES = List.of(Type.INT8, Type.FLOAT32, Type.decimal(4, 1), Type.STRING);
    private static final Map<Type, Type> WIDER = Map.of(
            Type.INT8,
            Type.INT16,
            Type.INT16,
            Type.INT32,
            Type.INT32,
            Type.INT64,
            Type.FLOAT32,
            Type.FLOAT64,
            Type.decimal(4, 1),
            Type.decimal(12, 3),
            Type.decimal(12, 3),
            Type.decimal(30, 6));

    private record State(String table, List<Column> columns, NavigableMap<Integer, Row> rows) {}

    private final List<Column> columns =
            new ArrayList<>(List.of(Column.required("id", Type.INT32), Column.required("a", Type.INT8)));
    private final NavigableMap<Integer, Row> live = new TreeMap<>();
    private NavigableMap<Integer, Row> published = new TreeMap<>();
    private final Map<Long, State> versions = new TreeMap<>();
    private String table = "t";
    private Random random;

    @ParameterizedTest(name = "seed {0}, {1}, {2} shards")
    @CsvSource({"1, SPEED, 1", "2, SIZE, 2", "3, SPEED, 2"})
    void everyVersionEqualsTheModel(long seed, Layout layout, int shards, @TempDir Path dir) {
        random = new Random(seed);
        WriterOptions options = WriterOptions.defaults()
                .store(StoreOptions.defaults().shards(shards))
                .rowCacheBytes(1 << 20);
        for (int open = 0; open < 4; open++) {
            WriterOptions next = open % 2 == 0 ? options : options.directory(dir.resolve("empty" + open));
            try (StoreWriter db = Cairn.open(dir.resolve("store").toString(), next)) {
                if (open == 0) {
                    db.createTable(
                            table,
                            new Schema(columns, primaryKey("id")),
                            TableOptions.defaults().layout(layout).lineage(seed == 3));
                    remember(db);
                }
                Table<Row> rows = db.table(table);
                for (int step = 0; step < 80; step++) {
                    step(db, rows);
                    assertThat(rows.scan(Scan.all()).toList())
                            .as("seed %d, open %d, step %d", seed, open, step)
                            .containsExactlyElementsOf(live.values());
                }
                publish(db);
            }
        }
        try (Store store = Cairn.store(dir.resolve("store").toString())) {
            assertThat(store.versions().map(VersionInfo::number).filter(number -> number > 0))
                    .containsExactlyInAnyOrderElementsOf(versions.keySet());
            versions.forEach((number, state) -> {
                try (View view = store.view(Ref.version(number))) {
                    TableReader<Row> rows = view.table(state.table);
                    assertThat(rows.schema().columns()).isEqualTo(state.columns);
                    assertThat(rows.scan(Scan.all()).toList())
                            .as("seed %d, version %d", seed, number)
                            .containsExactlyElementsOf(state.rows.values());
                    state.rows.forEach(
                            (id, row) -> assertThat(rows.get(rows.key(id))).contains(row));
                }
            });
            assertThat(versions).hasSizeGreaterThan(30);
        }
    }

    private void step(StoreWriter db, Table<Row> rows) {
        int id = random.nextInt(20);
        int choice = random.nextInt(20);
        if (choice < 11) {
            put(rows, id);
        } else if (choice < 13) {
            rows.delete(rows.key(id));
            live.remove(id);
        } else if (choice < 14) {
            publish(db);
        } else {
            change().ifPresent(change -> {
                db.alterTable(table, change);
                if (change instanceof SchemaChange.RenameTable rename) {
                    table = rename.newName();
                }
                remember(db);
            });
        }
        assertThat(rows.get(rows.key(id))).isEqualTo(Optional.ofNullable(live.get(id)));
    }

    /** Leaves out some of the columns that can be left out. */
    private void put(Table<Row> rows, int id) {
        Row written = Row.of(columns.get(0).name(), id);
        Row expected = written;
        for (Column column : columns.subList(1, columns.size())) {
            Object value = live.containsKey(id) ? live.get(id).get(column.name()) : column.defaultValue();
            if (random.nextInt(4) > 0 || (value == null && !column.nullable())) {
                value = column.nullable() && random.nextInt(5) == 0 ? null : value(column.type());
                written = written.with(column.name(), value);
            }
            expected = expected.with(column.name(), value);
        }
        rows.put(written);
        live.put(id, expected);
    }

    private Optional<SchemaChange> change() {
        String name = NAMES.get(random.nextInt(NAMES.size()));
        int index = random.nextInt(columns.size());
        Column column = columns.get(index);
        int choice = random.nextInt(10);
        if (choice < 6 && columns.stream().noneMatch(other -> other.name().equals(name))) {
            return Optional.of(choice < 4 ? add(name) : rename(index, name));
        }
        if (index == 0) {
            return choice == 9 ? Optional.of(new SchemaChange.RenameTable(table + "x")) : Optional.empty();
        }
        if (choice % 3 == 0) {
            columns.remove(index);
            rewrite(row -> without(row, column.name()));
            return Optional.of(new SchemaChange.DropColumn(column.name()));
        }
        if (choice == 8 && !column.nullable()) {
            columns.set(index, new Column(column.name(), column.type(), true, column.defaultText()));
            return Optional.of(new SchemaChange.MakeNullable(column.name()));
        }
        return Optional.ofNullable(WIDER.get(column.type())).map(type -> widen(index, type));
    }

    private SchemaChange add(String name) {
        Type type = FIRST_TYPES.get(random.nextInt(FIRST_TYPES.size()));
        Column column = switch (random.nextInt(3)) {
            case 0 -> Column.nullable(name, type);
            case 1 -> Column.nullable(name, type).withDefault(value(type));
            default -> Column.required(name, type).withDefault(value(type));
        };
        columns.add(column);
        rewrite(row -> row.with(name, column.defaultValue()));
        return new SchemaChange.AddColumn(column);
    }

    private SchemaChange rename(int index, String name) {
        Column column = columns.get(index);
        columns.set(index, new Column(name, column.type(), column.nullable(), column.defaultText()));
        rewrite(row -> without(row, column.name()).with(name, row.get(column.name())));
        return new SchemaChange.RenameColumn(column.name(), name);
    }

    private SchemaChange widen(int index, Type type) {
        Column column = columns.get(index);
        Column wide = new Column(column.name(), type, column.nullable(), null);
        columns.set(index, column.defaultValue() == null ? wide : wide.withDefault(as(type, column.defaultValue())));
        rewrite(row -> row.isNull(column.name()) ? row : row.with(column.name(), as(type, row.get(column.name()))));
        return new SchemaChange.WidenColumn(column.name(), type);
    }

    private Object value(Type type) {
        int small = random.nextInt(200) - 100;
        return switch (type.kind()) {
            case STRING -> "s" + small;
            case FLOAT32, FLOAT64 -> as(type, small / 7.0);
            case DECIMAL -> BigDecimal.valueOf(small, ((Type.DecimalType) type).scale());
            default -> as(type, random.nextLong());
        };
    }

    private static Object as(Type type, Object value) {
        Number number = (Number) value;
        return switch (type.kind()) {
            case INT8 -> number.byteValue();
            case INT16 -> number.shortValue();
            case INT32 -> number.intValue();
            case INT64 -> number.longValue();
            case FLOAT32 -> number.floatValue();
            case FLOAT64 -> number.doubleValue();
            default -> ((BigDecimal) number).setScale(((Type.DecimalType) type).scale(), RoundingMode.UNNECESSARY);
        };
    }

    private static Row without(Row row, String name) {
        Map<String, Object> fields = row.toMap();
        fields.remove(name);
        return Row.from(List.copyOf(fields.keySet()), new ArrayList<>(fields.values()));
    }

    private void rewrite(UnaryOperator<Row> change) {
        live.replaceAll((id, row) -> change.apply(row));
        published.replaceAll((id, row) -> change.apply(row));
    }

    private void publish(StoreWriter db) {
        db.publish();
        published = new TreeMap<>(live);
        remember(db);
    }

    private void remember(StoreWriter db) {
        versions.put(
                db.store().version(Ref.MAIN).number(),
                new State(table, List.copyOf(columns), new TreeMap<>(published)));
    }
}
