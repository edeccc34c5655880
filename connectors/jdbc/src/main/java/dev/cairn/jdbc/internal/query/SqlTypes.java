package dev.cairn.jdbc.internal.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.cairn.codec.Column;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.UUID;
import org.apache.calcite.jdbc.JavaTypeFactoryImpl;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rel.type.RelDataTypeSystem;
import org.apache.calcite.rel.type.RelDataTypeSystemImpl;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;

/** Maps Cairn's types to SQL's, and back. */
public final class SqlTypes {
    /** Enough for any two of Cairn's decimals to be compared or multiplied exactly. */
    public static final int DIGITS = 76;

    private static final int STORED_DIGITS = 38;
    private static final int MILLIS = 3;

    private static final RelDataTypeSystem SYSTEM = new RelDataTypeSystemImpl() {
        @Override
        public int getMaxPrecision(SqlTypeName type) {
            return switch (type) {
                case DECIMAL -> DIGITS;
                case CHAR, VARCHAR, BINARY, VARBINARY -> Integer.MAX_VALUE;
                default -> super.getMaxPrecision(type);
            };
        }

        @Override
        public int getDefaultPrecision(SqlTypeName type) {
            return type == SqlTypeName.DECIMAL ? STORED_DIGITS : super.getDefaultPrecision(type);
        }

        @Override
        public int getMaxScale(SqlTypeName type) {
            return type == SqlTypeName.DECIMAL ? STORED_DIGITS : super.getMaxScale(type);
        }

        /** Or else CASE and UNION pad text with spaces. */
        @Override
        public boolean shouldConvertRaggedUnionTypesToVarying() {
            return true;
        }

        @Override
        public RelDataType deriveSumType(RelDataTypeFactory types, RelDataType argument) {
            if (!SqlTypeUtil.isIntType(argument)) {
                return super.deriveSumType(types, argument);
            }
            RelDataType sum = argument.getSqlTypeName() == SqlTypeName.BIGINT
                    ? types.createSqlType(SqlTypeName.DECIMAL, DIGITS, 0)
                    : types.createSqlType(SqlTypeName.BIGINT);
            return types.createTypeWithNullability(sum, argument.isNullable());
        }

        @Override
        public RelDataType deriveAvgAggType(RelDataTypeFactory types, RelDataType argument) {
            return SqlTypeUtil.isIntType(argument)
                    ? types.createTypeWithNullability(types.createSqlType(SqlTypeName.DOUBLE), argument.isNullable())
                    : super.deriveAvgAggType(types, argument);
        }
    };

    private SqlTypes() {}

    /** A factory is for one query: it keeps the classes that are generated for it. */
    static JavaTypeFactoryImpl factory() {
        return new JavaTypeFactoryImpl(SYSTEM) {
            /** Set here, since Calcite's own setting is shared by the whole process. */
            @Override
            public Charset getDefaultCharset() {
                return UTF_8;
            }
        };
    }

    public static RelDataType of(Column column) {
        return of(factory(), column.type(), column.nullable());
    }

    public static RelDataType row(List<Column> columns) {
        return row(factory(), columns);
    }

    static RelDataType row(RelDataTypeFactory types, List<Column> columns) {
        return types.createStructType(
                columns.stream()
                        .map(column -> of(types, column.type(), column.nullable()))
                        .toList(),
                columns.stream().map(Column::name).toList());
    }

    private static RelDataType of(RelDataTypeFactory types, Type type, boolean nullable) {
        RelDataType sql = switch (type.kind()) {
            case BOOLEAN -> types.createSqlType(SqlTypeName.BOOLEAN);
            case INT8 -> types.createSqlType(SqlTypeName.TINYINT);
            case INT16 -> types.createSqlType(SqlTypeName.SMALLINT);
            case INT32 -> types.createSqlType(SqlTypeName.INTEGER);
            case INT64 -> types.createSqlType(SqlTypeName.BIGINT);
            case FLOAT32 -> types.createSqlType(SqlTypeName.REAL);
            case FLOAT64 -> types.createSqlType(SqlTypeName.DOUBLE);
            case DECIMAL ->
                types.createSqlType(
                        SqlTypeName.DECIMAL, ((Type.DecimalType) type).precision(), ((Type.DecimalType) type).scale());
            case DATE -> types.createSqlType(SqlTypeName.DATE);
            case TIME -> types.createSqlType(SqlTypeName.TIME, MILLIS);
            case TIMESTAMP -> types.createSqlType(SqlTypeName.TIMESTAMP, MILLIS);
            case INSTANT -> types.createSqlType(SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE, MILLIS);
            // As text, a UUID sorts as Cairn sorts it. Calcite's UUID does not.
            case UUID, STRING -> types.createSqlType(SqlTypeName.VARCHAR);
            case BYTES -> types.createSqlType(SqlTypeName.VARBINARY);
            case LIST -> {
                Type.ListType list = (Type.ListType) type;
                yield types.createArrayType(of(types, list.element(), list.nullable()), -1);
            }
            case MAP -> {
                Type.MapType map = (Type.MapType) type;
                yield types.createMapType(of(types, map.key(), false), of(types, map.value(), map.nullable()));
            }
            case STRUCT -> row(types, ((Type.StructType) type).fields());
        };
        return types.createTypeWithNullability(sql, nullable);
    }

    /** The type of a new column. What is inside a list, map or struct may be null. */
    public static Type toCairn(RelDataType type) {
        return switch (type.getSqlTypeName()) {
            case BOOLEAN -> Type.BOOLEAN;
            case TINYINT -> Type.INT8;
            case SMALLINT -> Type.INT16;
            case INTEGER -> Type.INT32;
            case BIGINT -> Type.INT64;
            case REAL -> Type.FLOAT32;
            case FLOAT, DOUBLE -> Type.FLOAT64;
            case DECIMAL -> Type.decimal(type.getPrecision(), type.getScale());
            case DATE -> Type.DATE;
            case TIME -> Type.TIME;
            case TIMESTAMP -> Type.TIMESTAMP;
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE, TIMESTAMP_TZ -> Type.INSTANT;
            case UUID -> Type.UUID;
            case CHAR, VARCHAR -> Type.STRING;
            case BINARY, VARBINARY -> Type.BYTES;
            case ARRAY -> new Type.ListType(toCairn(requireNonNull(type.getComponentType())), true);
            case MAP ->
                new Type.MapType(
                        toCairn(requireNonNull(type.getKeyType())), toCairn(requireNonNull(type.getValueType())), true);
            case ROW ->
                new Type.StructType(type.getFieldList().stream()
                        .map(field -> Column.nullable(field.getName(), toCairn(field.getType())))
                        .toList());
            default -> throw new InvalidInputException("Cairn has no type for " + type);
        };
    }
}
