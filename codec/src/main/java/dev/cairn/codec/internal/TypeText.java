package dev.cairn.codec.internal;

import dev.cairn.codec.Column;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Writes and reads the spelling of types. A struct field's name goes in backticks unless it is a plain word. */
public final class TypeText {
    private final String text;
    private int at;

    private TypeText(String text) {
        this.text = text;
    }

    public static String format(Type type) {
        if (type instanceof Type.DecimalType decimal) {
            return "decimal(" + decimal.precision() + "," + decimal.scale() + ")";
        }
        if (type instanceof Type.ListType list) {
            return "list<" + format(list.element(), list.nullable()) + ">";
        }
        if (type instanceof Type.MapType map) {
            return "map<" + map.key() + "," + format(map.value(), map.nullable()) + ">";
        }
        if (type instanceof Type.StructType struct) {
            return struct.fields().stream()
                    .map(field -> quote(field.name()) + ":" + format(field.type(), field.nullable()))
                    .collect(Collectors.joining(",", "struct<", ">"));
        }
        return type.kind().name().toLowerCase(Locale.ROOT);
    }

    private static String format(Type type, boolean nullable) {
        return format(type) + (nullable ? "?" : "");
    }

    private static String quote(String name) {
        return name.chars().allMatch(TypeText::isWordPart) ? name : "`" + name.replace("`", "``") + "`";
    }

    private static boolean isWordPart(int c) {
        return c == '_' || (c < 128 && Character.isLetterOrDigit(c));
    }

    public static Type parse(String text) {
        TypeText parser = new TypeText(text.strip());
        Type type = parser.type(0);
        if (parser.at < parser.text.length()) {
            throw parser.expected("the end");
        }
        return type;
    }

    private Type type(int depth) {
        Limits.checkDepth(depth);
        Type.Kind kind = kind(word());
        if (kind == Type.Kind.DECIMAL) {
            expect('(');
            int precision = number();
            int scale = take(',') ? number() : 0;
            expect(')');
            return Type.decimal(precision, scale);
        }
        if (!kind.isNested()) {
            return new Type.Scalar(kind);
        }
        expect('<');
        Type type = switch (kind) {
            case LIST -> new Type.ListType(type(depth + 1), take('?'));
            case MAP -> {
                Type key = type(depth + 1);
                expect(',');
                yield new Type.MapType(key, type(depth + 1), take('?'));
            }
            default -> struct(depth + 1);
        };
        expect('>');
        return type;
    }

    private Type struct(int depth) {
        List<Column> fields = new ArrayList<>();
        do {
            String name = take('`') ? quoted() : word();
            expect(':');
            fields.add(new Column(name, type(depth), take('?'), null));
        } while (take(','));
        return new Type.StructType(fields);
    }

    private static Type.Kind kind(String word) {
        for (Type.Kind kind : Type.Kind.values()) {
            if (kind.name().equalsIgnoreCase(word)) {
                return kind;
            }
        }
        throw new InvalidInputException("unknown type " + BadValue.show(word) + "; the types are "
                + Arrays.toString(Type.Kind.values()).toLowerCase(Locale.ROOT));
    }

    private String quoted() {
        StringBuilder name = new StringBuilder();
        while (at < text.length()) {
            char c = text.charAt(at++);
            if (c == '`') {
                if (!text.startsWith("`", at)) {
                    return name.toString();
                }
                at++;
            }
            name.append(c);
        }
        throw expected("a closing backtick");
    }

    private int number() {
        try {
            return Integer.parseInt(word());
        } catch (NumberFormatException e) {
            throw expected("a number");
        }
    }

    private String word() {
        skipSpaces();
        int start = at;
        while (at < text.length() && isWordPart(text.charAt(at))) {
            at++;
        }
        if (at == start) {
            throw expected("a word");
        }
        return text.substring(start, at);
    }

    private boolean take(char c) {
        skipSpaces();
        boolean found = at < text.length() && text.charAt(at) == c;
        at += found ? 1 : 0;
        return found;
    }

    private void skipSpaces() {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
    }

    private void expect(char c) {
        if (!take(c)) {
            throw expected("'" + c + "'");
        }
    }

    private InvalidInputException expected(String what) {
        return new InvalidInputException(
                BadValue.show(text) + " is not a type: expected " + what + " at position " + at);
    }
}
