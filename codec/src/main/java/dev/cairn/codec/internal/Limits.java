package dev.cairn.codec.internal;

import dev.cairn.codec.Column;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The stated limits on names, schemas, keys and rows. */
public final class Limits {
    public static final int KEY_BYTES = 16 << 10;
    public static final int ROW_BYTES = 64 << 20;
    public static final int COLUMNS = 4096;
    public static final int NESTING = 32;
    public static final int NAME_LENGTH = 255;
    public static final int DECIMAL_DIGITS = 38;

    private Limits() {}

    /** Checks a name that a user gives to a {@code what}: a table, column, branch or tag. */
    public static String checkName(String what, @Nullable String name) {
        if (name == null || name.isBlank()) {
            throw new InvalidInputException("a " + what + " name cannot be blank");
        }
        if (isSpace(name.charAt(0)) || isSpace(name.charAt(name.length() - 1))) {
            throw new InvalidInputException(what + " name " + BadValue.show(name) + " starts or ends with a space");
        }
        return checkText(what + " name", name, NAME_LENGTH);
    }

    /** Checks that text of a user's is short enough, and can be stored exactly. */
    public static String checkText(String what, String text, int longest) {
        if (text.length() > longest) {
            throw new InvalidInputException(what + " " + BadValue.show(text) + " has " + text.length()
                    + " characters; the limit is " + longest);
        }
        try {
            return Values.checkText(text);
        } catch (BadValue e) {
            throw e.in(what);
        }
    }

    private static boolean isSpace(char c) {
        return Character.isWhitespace(c) || Character.isSpaceChar(c);
    }

    public static void checkColumns(List<Column> columns) {
        if (columns.isEmpty() || columns.size() > COLUMNS) {
            throw new InvalidInputException("expected 1 to " + COLUMNS + " columns, found " + columns.size());
        }
        Set<String> seen = new HashSet<>();
        for (Column column : columns) {
            if (!seen.add(column.name())) {
                throw new InvalidInputException("column '" + column.name() + "' is repeated");
            }
        }
    }

    /** Checks that {@code inner} may go inside one more list, map or struct. */
    public static void checkNestable(Type inner) {
        checkDepth(depth(inner) + 1);
    }

    static void checkDepth(int depth) {
        if (depth > NESTING) {
            throw new InvalidInputException("a type is nested more than " + NESTING + " deep, which is the limit");
        }
    }

    private static int depth(Type type) {
        if (type instanceof Type.ListType list) {
            return 1 + depth(list.element());
        }
        if (type instanceof Type.MapType map) {
            return 1 + depth(map.value());
        }
        if (type instanceof Type.StructType struct) {
            return 1
                    + struct.fields().stream()
                            .mapToInt(field -> depth(field.type()))
                            .max()
                            .orElse(0);
        }
        return 0;
    }
}
