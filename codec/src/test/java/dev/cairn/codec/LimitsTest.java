package dev.cairn.codec;

import static dev.cairn.codec.TestTable.refused;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each limit that the documentation states is reached, and then passed by one. */
class LimitsTest {
    @Test
    void keySize() {
        TestTable table = TestTable.keyedBy(List.of(Type.STRING), 1, 64);
        assertThat(table.key("x".repeat(16_380)).bytes()).hasSize(16_384);
        refused(() -> table.key("x".repeat(16_381)), "table 't', field 'k0'", "16384");
    }

    @Test
    void rowSize() {
        TestTable table = TestTable.holding(List.of(Column.required("blob", Type.BYTES)));
        int largest = (64 << 20) - 9;
        assertThat(table.value(Row.of("id", 1, "blob", new byte[largest]), 0).length)
                .isEqualTo(64 << 20);
        refused(() -> table.value(Row.of("id", 1, "blob", new byte[largest + 1]), 0), "table 't'", "67108864");
        refused(() -> table.value(Row.of("id", 1, "blob", new byte[64 << 20]), 0), "table 't', field 'blob'");
    }

    @Test
    void columns() {
        RandomValues values = new RandomValues(1);
        TestTable table = TestTable.holding(values.columns(4095, 0));
        Row row = values.row(table.format().schema().columns());
        assertThat(table.decode(table.encode(row))).isEqualTo(row);
        refused(() -> TestTable.holding(values.columns(4096, 0)), "4096", "found 4097");
    }

    @Test
    void nesting() {
        Type deepest = Type.parse("list<".repeat(32) + "int32" + ">".repeat(32));
        Object value = 1;
        for (int i = 0; i < 32; i++) {
            value = List.of(value);
        }
        TestTable table = TestTable.holding(List.of(Column.required("deep", deepest)));
        assertThat(table.decode(table.encode(Row.of("id", 1, "deep", value))).get("deep"))
                .isEqualTo(value);
        refused(() -> new Type.ListType(deepest, false), "32");
        refused(() -> new Type.MapType(Type.INT8, deepest, false), "32");
        refused(() -> new Type.StructType(List.of(Column.required("a", deepest))), "32");
        refused(() -> Type.parse("list<".repeat(100_000)), "32");
    }

    @Test
    void names() {
        assertThat(Column.required("x".repeat(255), Type.INT8).name()).hasSize(255);
        refused(() -> Column.required("x".repeat(256), Type.INT8), "255");
    }

    @Test
    void decimals() {
        TestTable table = TestTable.keyedBy(List.of(Type.decimal(38, 0)), 1, 1);
        BigDecimal largest = new BigDecimal("9".repeat(38));
        assertThat(table.key(largest).parts()).containsExactly(largest);
        refused(() -> table.key(largest.add(BigDecimal.ONE)), "field 'k0'", "out of range");
        refused(() -> table.key(new BigDecimal("1e999999999")), "out of range");
        refused(() -> table.key(new BigDecimal("1e-999999999")), "rounded");
    }
}
