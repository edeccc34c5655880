package dev.cairn.codec;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static dev.cairn.codec.TestTable.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.errors.InvalidInputException;
import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SchemaTest {
    private static final String JSON = """
            {"columns": [{"name": "id", "type": "int64"},
                         {"name": "total", "type": "DECIMAL(12, 2)", "nullable": true, "default": 1.5}],
             "primaryKey": ["id"]}
            """;

    @Test
    void jsonAndTheBuilderAgree() {
        assertThat(Schema.fromJson(JSON))
                .isEqualTo(Schema.builder()
                        .required("id", Type.INT64)
                        .add(Column.nullable("total", Type.decimal(12, 2)).withDefault(new BigDecimal("1.50")))
                        .build(primaryKey("id")));
    }

    @Test
    void badJsonIsRefused() {
        refused(() -> Schema.fromJson(JSON.replace("nullable", "optional")), "unknown property 'optional'");
        refused(() -> Schema.fromJson(JSON.replace("int64", "long")), "column 'id'", "unknown type 'long'");
        refused(() -> Schema.fromJson(JSON.replace("1.5", "1.555")), "column 'total'", "rounded");
        refused(() -> Schema.fromJson(JSON.replace("\"default\"", "\"name\"")), "Duplicate");
        refused(() -> Schema.fromJson(JSON + "{}"), "nothing after");
        for (int end = 0; end < JSON.strip().length(); end++) {
            String cut = JSON.substring(0, end);
            refused(() -> Schema.fromJson(cut), "JSON");
        }
    }

    @Test
    void aTypeIsReadBackFromItsSpelling() {
        RandomValues values = new RandomValues(1);
        for (int i = 0; i < 500; i++) {
            Type type = values.type(4);
            assertThat(Type.parse(type.toString())).isEqualTo(type);
        }
        assertThat(Type.parse(" Map< String , struct< `a b` : Decimal(5) ? > ? > "))
                .hasToString("map<string,struct<`a b`:decimal(5,0)?>?>");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "int",
                "int32?",
                "list<",
                "list<int8>>",
                "struct<>",
                "struct<a:int8,a:int8>",
                "struct<`a:int8>",
                "map<float32,int8>",
                "map<string?,int8>",
                "decimal",
                "decimal(0,0)",
                "decimal(39,0)",
                "decimal(2,3)"
            })
    void badSpellingsAreRefused(String spelling) {
        assertThatThrownBy(() -> Type.parse(spelling)).isInstanceOf(InvalidInputException.class);
    }

    @Test
    void aScalarIsReadBackFromItsText() {
        RandomValues values = new RandomValues(2);
        for (int i = 0; i < 2000; i++) {
            Type type = values.type(0);
            Object value = values.value(type);
            assertThat(new Object[] {
                        Column.required("c", type).withDefault(value).defaultValue()
                    })
                    .isEqualTo(new Object[] {value});
        }
    }

    @ParameterizedTest
    @CsvSource({
        "float32,1e39",
        "float64,-1e999",
        "float64,12d",
        "float32,0x1p3",
        "int8,128",
        "uuid,1-2-3-4-5",
        "boolean,yes"
    })
    void textThatIsNoValueOfItsTypeIsRefused(String type, String text) {
        refused(() -> new Column("c", Type.parse(type), false, text), "column 'c'", text);
    }

    @Test
    void keysAreRequiredScalarsAndTheBucketKeyIsTheirPrefix() {
        for (Column bad : List.of(
                Column.nullable("k", Type.INT32),
                Column.required("k", Type.FLOAT64),
                Column.required("k", Type.parse("list<int8>")))) {
            refused(() -> new Schema(List.of(bad), primaryKey("k")), "key field 'k'");
        }
        refused(() -> Schema.builder().required("a", Type.INT8).build(primaryKey("k")), "'k' is not a column");
        refused(() -> primaryKey("a", "b").bucketedBy("b"), "prefix");
        refused(() -> primaryKey("a", "a"), "repeats");
        refused(PrimaryKey::primaryKey, "at least one");
    }
}
