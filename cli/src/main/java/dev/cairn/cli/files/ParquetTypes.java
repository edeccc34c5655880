package dev.cairn.cli.files;

import static org.apache.parquet.schema.LogicalTypeAnnotation.dateType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.decimalType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.intType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.listType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.mapType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.stringType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timeType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timestampType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.uuidType;

import dev.cairn.codec.Column;
import dev.cairn.codec.Type;
import java.util.List;
import java.util.UUID;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.parquet.schema.Types;

/** Cairn's types as Parquet's. */
record ParquetTypes(TimeUnit unit) {
    static final int WIDE_BYTES = 16;

    MessageType message(List<Column> columns) {
        return new MessageType("row", fields(columns));
    }

    private List<org.apache.parquet.schema.Type> fields(List<Column> columns) {
        return columns.stream()
                .map(column -> field(column.name(), column.type(), column.nullable()))
                .toList();
    }

    private org.apache.parquet.schema.Type field(String name, Type type, boolean nullable) {
        Repetition repetition = nullable ? Repetition.OPTIONAL : Repetition.REQUIRED;
        if (type instanceof Type.ListType list) {
            return Types.buildGroup(repetition)
                    .as(listType())
                    .addField(Types.repeatedGroup()
                            .addField(field("element", list.element(), list.nullable()))
                            .named("list"))
                    .named(name);
        }
        if (type instanceof Type.MapType map) {
            return Types.buildGroup(repetition)
                    .as(mapType())
                    .addField(Types.repeatedGroup()
                            .addFields(field("key", map.key(), false), field("value", map.value(), map.nullable()))
                            .named("key_value"))
                    .named(name);
        }
        if (type instanceof Type.StructType struct) {
            return new org.apache.parquet.schema.GroupType(repetition, name, fields(struct.fields()));
        }
        var int32 = Types.primitive(PrimitiveTypeName.INT32, repetition);
        var int64 = Types.primitive(PrimitiveTypeName.INT64, repetition);
        var binary = Types.primitive(PrimitiveTypeName.BINARY, repetition);
        var wide = Types.primitive(PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY, repetition)
                .length(WIDE_BYTES);
        if (type instanceof Type.DecimalType decimal) {
            return wide.as(decimalType(decimal.scale(), decimal.precision())).named(name);
        }
        var primitive = switch (type.kind()) {
            case BOOLEAN -> Types.primitive(PrimitiveTypeName.BOOLEAN, repetition);
            case INT8 -> int32.as(intType(8, true));
            case INT16 -> int32.as(intType(16, true));
            case INT32 -> int32;
            case INT64 -> int64;
            case FLOAT32 -> Types.primitive(PrimitiveTypeName.FLOAT, repetition);
            case FLOAT64 -> Types.primitive(PrimitiveTypeName.DOUBLE, repetition);
            case DATE -> int32.as(dateType());
            case TIME -> int64.as(timeType(false, unit));
            case TIMESTAMP -> int64.as(timestampType(false, unit));
            case INSTANT -> int64.as(timestampType(true, unit));
            case UUID -> wide.as(uuidType());
            case STRING -> binary.as(stringType());
            default -> binary;
        };
        return primitive.named(name);
    }

    static long perSecond(TimeUnit unit) {
        return switch (unit) {
            case MILLIS -> 1_000;
            case MICROS -> 1_000_000;
            case NANOS -> 1_000_000_000;
        };
    }
}
