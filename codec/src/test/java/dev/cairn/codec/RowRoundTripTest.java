package dev.cairn.codec;

import static dev.cairn.codec.TestTable.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.codec.internal.RowBytes;
import dev.cairn.errors.CorruptionException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RowRoundTripTest {
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void rowsOfRandomSchemasRoundTripAtEveryOffsetWidth(long seed) {
        RandomValues values = new RandomValues(seed);
        Set<Integer> widths = new TreeSet<>();
        for (int round = 0; round < 60; round++) {
            List<Column> columns = new ArrayList<>(values.columns(values.random.nextInt(24), 3));
            columns.add(Column.required("padding", Type.STRING));
            columns.add(Column.required("k0", values.keyType()));
            columns.add(Column.required("k1", values.keyType()));
            Collections.shuffle(columns, values.random);
            Schema schema = new Schema(columns, PrimaryKey.primaryKey("k0", "k1"));
            assertThat(Schema.fromJson(schema.toJson())).isEqualTo(schema);
            TestTable table = TestTable.of(schema, 64);
            for (int padding : new int[] {0, 0, 300, 70_000}) {
                Row row = values.row(columns).with("padding", "x".repeat(padding));
                RowBytes bytes = table.encode(row);
                Row read = table.decode(bytes);
                assertThat(read).as("%s", schema).isEqualTo(row).hasSameHashCodeAs(row);
                assertThat(table.value(read, 0)).isEqualTo(table.value(row, 0));
                String name = columns.get(values.random.nextInt(columns.size())).name();
                assertThat(table.project(bytes, List.of(name))).isEqualTo(Row.of(name, row.get(name)));
                widths.add(1 << (table.value(row, 0)[4] & 3));
            }
        }
        assertThat(widths).containsExactly(1, 2, 4);
    }

    @ParameterizedTest
    @CsvSource({"255,0", "256,1", "65535,1", "65536,2"})
    void offsetsWidenExactlyWhenTheyMust(int length, int shift) {
        TestTable table =
                TestTable.holding(List.of(Column.required("a", Type.STRING), Column.required("b", Type.STRING)));
        Row row = Row.of("id", 1, "a", "x".repeat(length - 1), "b", "y");
        assertThat(table.value(row, 0)[4]).isEqualTo((byte) shift);
        assertThat(table.decode(table.encode(row))).isEqualTo(row);
    }

    @Test
    void aFieldIsReadWithoutItsNeighboursAndAMalformedOneIsDamage() {
        TestTable table = TestTable.holding(
                List.of(Column.required("n", Type.INT64), Column.required("list", Type.parse("list<int64>"))));
        byte[] value = table.value(Row.of("id", 1, "n", 5, "list", List.of(1)), 0);
        RowBytes cut = RowBytes.of(table.key(1).bytes(), Arrays.copyOf(value, value.length - 1));
        assertThat(table.project(cut, List.of("n")).getLong("n")).isEqualTo(5);
        assertThat(table.decode(cut).getLong("n")).isEqualTo(5);
        assertThatThrownBy(() -> table.decode(cut).get("list")).isInstanceOf(CorruptionException.class);
        assertThatThrownBy(() -> table.project(cut, List.of("list"))).isInstanceOf(CorruptionException.class);
        record Numbers(List<Long> list) {}
        assertThatThrownBy(() -> table.decode(cut, Numbers.class)).isInstanceOf(CorruptionException.class);
    }

    @Test
    void aBadValueIsNamedByItsPath() {
        TestTable table =
                TestTable.holding(List.of(Column.required("a", Type.parse("list<map<string,struct<n:int8>>>"))));
        Consumer<Object> put = struct -> table.encode(Row.of("id", 1, "a", List.of(Map.of(), Map.of("k", struct))));
        refused(() -> put.accept(Row.of("n", 128)), "table 't', field 'a[1]['k'].n'", "out of range");
        refused(() -> put.accept(Row.of("n", null)), "field 'a[1]['k'].n'", "found null");
        refused(() -> put.accept(Row.of("m", 1)), "field 'a[1]['k']'", "expected the fields [n]");
    }

    @Test
    void typedGettersWidenAndRefuseWhatTheyWouldLose() {
        Row row = Row.of("small", (byte) 3, "large", 1L << 40, "float", 1.5f, "none", null);
        assertThat(row.getLong("small")).isEqualTo(3);
        assertThat(row.getDouble("float")).isEqualTo(1.5);
        assertThat(row.getString("none")).isNull();
        refused(() -> row.getInt("large"), "field 'large'", "out of range");
        refused(() -> row.getInt("none"), "field 'none'", "null");
        refused(() -> row.getString("small"), "field 'small'");
        refused(() -> row.get("other"), "no field 'other'");
        refused(() -> Row.of("a", 1, "a", 2), "repeats");
        refused(() -> Row.of("a", 1, "b"), "argument 3");
    }
}
