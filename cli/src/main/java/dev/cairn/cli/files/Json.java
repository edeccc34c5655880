package dev.cairn.cli.files;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.cairn.codec.Row;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Cells from JSON, and values to JSON. */
final class Json {
    static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    /** A JSON string, which is never inferred to be a number. */
    record Text(String text) {}

    /** A JSON number, as it was written. */
    record Digits(String text) {}

    private Json() {}

    /** The cell that starts at the parser's token. */
    static @Nullable Object read(JsonParser in) throws IOException {
        return switch (in.currentToken()) {
            case VALUE_STRING -> new Text(in.getText());
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> new Digits(in.getText());
            case VALUE_TRUE, VALUE_FALSE -> in.getBooleanValue();
            case START_ARRAY -> readArray(in);
            case START_OBJECT -> readObject(in);
            default -> null;
        };
    }

    private static List<@Nullable Object> readArray(JsonParser in) throws IOException {
        List<@Nullable Object> items = new ArrayList<>();
        while (in.nextToken() != JsonToken.END_ARRAY) {
            items.add(read(in));
        }
        return items;
    }

    static Map<String, @Nullable Object> readObject(JsonParser in) throws IOException {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            if (fields.containsKey(name)) {
                throw new JsonParseException(in, "an object has field '" + name + "' twice");
            }
            in.nextToken();
            fields.put(name, read(in));
        }
        return fields;
    }

    /** The cell that a text holds, or the text itself if it is not JSON. */
    static @Nullable Object parse(String text) {
        try (JsonParser in = FACTORY.createParser(text)) {
            Object cell = in.nextToken() == null ? text : read(in);
            return in.nextToken() == null ? cell : text;
        } catch (IOException e) {
            return text;
        }
    }

    static String format(Object value) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = FACTORY.createGenerator(text)) {
            write(out, value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    static void write(JsonGenerator out, @Nullable Object value) throws IOException {
        if (value == null) {
            out.writeNull();
        } else if (value instanceof Boolean flag) {
            out.writeBoolean(flag);
        } else if (value instanceof Digits
                || (value instanceof Number number && Double.isFinite(number.doubleValue()))) {
            out.writeNumber(Cells.text(value));
        } else if (value instanceof Row row) {
            out.writeStartObject();
            for (int i = 0; i < row.names().size(); i++) {
                out.writeFieldName(row.names().get(i));
                write(out, row.get(i));
            }
            out.writeEndObject();
        } else if (value instanceof Map<?, ?> map) {
            out.writeStartObject();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                out.writeFieldName(Cells.text(entry.getKey()));
                write(out, entry.getValue());
            }
            out.writeEndObject();
        } else if (value instanceof List<?> list) {
            out.writeStartArray();
            for (Object item : list) {
                write(out, item);
            }
            out.writeEndArray();
        } else {
            out.writeString(Cells.text(value));
        }
    }
}
