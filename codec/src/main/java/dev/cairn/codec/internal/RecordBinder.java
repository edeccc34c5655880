package dev.cairn.codec.internal;

import dev.cairn.codec.Column;
import dev.cairn.errors.InvalidInputException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.time.DateTimeException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Composes field readers and a record's constructor into one method handle, which the JVM compiles as a whole. */
final class RecordBinder {
    private static final MethodType DECODE = MethodType.methodType(Object.class, RowBytes.class);
    private static final MethodHandle APPLY = find(Builder.class, "build", Object.class);
    private static final MethodHandle AS_LONG = find(Argument.class, "asLong", long.class);
    private static final MethodHandle AS_DOUBLE = find(Argument.class, "asDouble", double.class);
    private static final MethodHandle AS_OBJECT = find(Argument.class, "asObject", Object.class);

    private RecordBinder() {}

    interface Builder {
        Object build(RowBytes row);
    }

    /** One argument of the constructor. A null {@code convert} passes the column's value as it is. */
    record Argument(
            String table,
            String name,
            FieldReader reader,
            boolean primitive,
            @Nullable UnaryOperator<Object> convert) {
        long asLong(RowBytes row) {
            try {
                if (reader.isNull(row)) {
                    throw unexpectedNull();
                }
                return reader.readLong(row);
            } catch (IndexOutOfBoundsException | BadValue e) {
                throw RowDecoder.malformed(table, e);
            }
        }

        double asDouble(RowBytes row) {
            try {
                if (reader.isNull(row)) {
                    throw unexpectedNull();
                }
                return reader.readDouble(row);
            } catch (IndexOutOfBoundsException | BadValue e) {
                throw RowDecoder.malformed(table, e);
            }
        }

        @Nullable
        Object asObject(RowBytes row) {
            Object value;
            try {
                value = reader.read(row);
            } catch (IndexOutOfBoundsException | DateTimeException | ArithmeticException | BadValue e) {
                throw RowDecoder.malformed(table, e);
            }
            if (value == null && primitive) {
                throw unexpectedNull();
            }
            try {
                return value == null || convert == null ? value : convert.apply(value);
            } catch (BadValue e) {
                throw e.in(table, name);
            }
        }

        private InvalidInputException unexpectedNull() {
            return new BadValue("the row holds null, which a primitive component cannot take").in(table, name);
        }
    }

    static MethodHandle handle(Builder builder) {
        return APPLY.bindTo(builder);
    }

    static MethodHandle bind(String table, RecordShape shape, List<Selected> selection, List<FieldReader> readers) {
        MethodHandle constructor = shape.constructor();
        MethodHandle[] arguments = new MethodHandle[readers.size()];
        for (int i = 0; i < arguments.length; i++) {
            Class<?> type = constructor.type().parameterType(i);
            JavaType component = shape.components().get(i).type();
            Column column = selection.get(i).column();
            boolean asItIs = component.isCanonical()
                    && component.type().kind() == column.type().kind();
            Argument argument = new Argument(
                    table, column.name(), readers.get(i), type.isPrimitive(), asItIs ? null : component.convert());
            MethodHandle read = !type.isPrimitive() || type == boolean.class
                    ? AS_OBJECT
                    : type == double.class || type == float.class ? AS_DOUBLE : AS_LONG;
            arguments[i] = MethodHandles.explicitCastArguments(
                    read.bindTo(argument), MethodType.methodType(type, RowBytes.class));
        }
        MethodHandle filtered = MethodHandles.filterArguments(constructor, 0, arguments);
        return MethodHandles.permuteArguments(
                        filtered, DECODE.changeReturnType(constructor.type().returnType()), new int[arguments.length])
                .asType(DECODE);
    }

    private static MethodHandle find(Class<?> owner, String name, Class<?> result) {
        try {
            return MethodHandles.lookup().findVirtual(owner, name, MethodType.methodType(result, RowBytes.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }
}
