package dev.cairn.codec;

import dev.cairn.codec.internal.Limits;
import dev.cairn.codec.internal.TypeText;
import dev.cairn.errors.InvalidInputException;
import java.io.Serializable;
import java.util.List;

/**
 * A column's type. {@code toString()} gives the spelling that {@link #parse} reads: {@code int64}, {@code decimal(12,2)},
 * {@code list<string?>}, {@code map<string,int32>}, {@code struct<x:float64,note:string?>}, where {@code ?} marks what may
 * be null. Immutable.
 */
public sealed interface Type extends Serializable {
    Type BOOLEAN = new Scalar(Kind.BOOLEAN);
    Type INT8 = new Scalar(Kind.INT8);
    Type INT16 = new Scalar(Kind.INT16);
    Type INT32 = new Scalar(Kind.INT32);
    Type INT64 = new Scalar(Kind.INT64);
    Type FLOAT32 = new Scalar(Kind.FLOAT32);
    Type FLOAT64 = new Scalar(Kind.FLOAT64);
    Type DATE = new Scalar(Kind.DATE);
    Type TIME = new Scalar(Kind.TIME);
    Type TIMESTAMP = new Scalar(Kind.TIMESTAMP);
    Type INSTANT = new Scalar(Kind.INSTANT);
    Type UUID = new Scalar(Kind.UUID);
    Type STRING = new Scalar(Kind.STRING);
    Type BYTES = new Scalar(Kind.BYTES);

    Kind kind();

    /** An exact number of {@code precision} digits (1 to 38), {@code scale} of them after the point. */
    static Type decimal(int precision, int scale) {
        return new DecimalType(precision, scale);
    }

    /** Reads a type's spelling, in any letter case. */
    static Type parse(String text) {
        return TypeText.parse(text);
    }

    /** What a type is, without its parameters. Each constant names the Java class of its values. */
    enum Kind {
        /** {@link Boolean}. */
        BOOLEAN,
        /** {@link Byte}. */
        INT8,
        /** {@link Short}. */
        INT16,
        /** {@link Integer}. */
        INT32,
        /** {@link Long}. */
        INT64,
        /** {@link Float}. */
        FLOAT32,
        /** {@link Double}. */
        FLOAT64,
        /** {@link java.math.BigDecimal}, at the column's scale. */
        DECIMAL,
        /** {@link java.time.LocalDate}. */
        DATE,
        /** {@link java.time.LocalTime}. */
        TIME,
        /** {@link java.time.LocalDateTime}. */
        TIMESTAMP,
        /** {@link java.time.Instant}. */
        INSTANT,
        /** {@link java.util.UUID}, ordered as its text is. */
        UUID,
        /** {@link String}, ordered by code point. */
        STRING,
        /** {@code byte[]}, ordered as unsigned bytes. */
        BYTES,
        /** {@link java.util.List}. */
        LIST,
        /** {@link java.util.Map}, read back in key order. */
        MAP,
        /** {@link Row}. */
        STRUCT;

        /** True for lists, maps and structs. */
        public boolean isNested() {
            return this == LIST || this == MAP || this == STRUCT;
        }

        /** True for the scalars other than floats, which alone may be key fields and map keys. */
        public boolean canBeKey() {
            return !isNested() && this != FLOAT32 && this != FLOAT64;
        }
    }

    /** A type without parameters. Use the constants of {@link Type}. */
    record Scalar(Kind kind) implements Type {
        public Scalar {
            if (kind.isNested() || kind == Kind.DECIMAL) {
                throw new InvalidInputException(kind + " is a type with parameters");
            }
        }

        @Override
        public String toString() {
            return TypeText.format(this);
        }
    }

    /** What {@link Type#decimal} gives. */
    record DecimalType(int precision, int scale) implements Type {
        public DecimalType {
            if (precision < 1 || precision > Limits.DECIMAL_DIGITS || scale < 0 || scale > precision) {
                throw new InvalidInputException(
                        "decimal(" + precision + "," + scale + ") is not a type: the precision must be 1 to "
                                + Limits.DECIMAL_DIGITS + ", and the scale 0 to the precision");
            }
        }

        @Override
        public Kind kind() {
            return Kind.DECIMAL;
        }

        @Override
        public String toString() {
            return TypeText.format(this);
        }
    }

    /** A list, whose elements may be null if {@code nullable}. */
    record ListType(Type element, boolean nullable) implements Type {
        public ListType {
            Limits.checkNestable(element);
        }

        @Override
        public Kind kind() {
            return Kind.LIST;
        }

        @Override
        public String toString() {
            return TypeText.format(this);
        }
    }

    /** A map, whose values may be null if {@code nullable}. Its keys never are. */
    record MapType(Type key, Type value, boolean nullable) implements Type {
        public MapType {
            if (!key.kind().canBeKey()) {
                throw new InvalidInputException("a map's keys must be scalars other than floats, found " + key);
            }
            Limits.checkNestable(value);
        }

        @Override
        public Kind kind() {
            return Kind.MAP;
        }

        @Override
        public String toString() {
            return TypeText.format(this);
        }
    }

    /** Named fields, at least one, without defaults. */
    record StructType(List<Column> fields) implements Type {
        public StructType {
            fields = List.copyOf(fields);
            Limits.checkColumns(fields);
            for (Column field : fields) {
                Limits.checkNestable(field.type());
                if (field.defaultText() != null) {
                    throw new InvalidInputException("struct field '" + field.name() + "' cannot have a default");
                }
            }
        }

        @Override
        public Kind kind() {
            return Kind.STRUCT;
        }

        @Override
        public String toString() {
            return TypeText.format(this);
        }
    }
}
