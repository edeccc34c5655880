package dev.cairn.codec.internal;

import dev.cairn.codec.Column;
import dev.cairn.codec.Type;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A column that a decoder gives, under the name and type that are asked for.
 *
 * @param id the column's permanent id; {@link #NO_ID} always reads as the default, and lineage columns count down from -1
 */
public record Selected(int id, Column column) {
    public static final int NO_ID = 0;

    /** The lineage column with this reserved name, if it is one. */
    public static Optional<Selected> lineage(String name) {
        int index = Trailer.COLUMNS.indexOf(name);
        return index < 0
                ? Optional.empty()
                : Optional.of(new Selected(
                        -1 - index,
                        index == 0 ? Column.required(name, Type.STRING) : Column.nullable(name, Type.INT64)));
    }

    /** Every column of a schema. */
    public static List<Selected> all(RowFormat format) {
        return IntStream.range(0, format.columnIds().size())
                .mapToObj(i -> at(format, i))
                .toList();
    }

    public static Selected at(RowFormat format, int index) {
        return new Selected(
                format.columnIds().get(index), format.schema().columns().get(index));
    }

    public boolean isLineage() {
        return id < 0;
    }

    FieldReader reader(RowFormat stored) {
        if (isLineage()) {
            return new FieldReader.Lineage(-1 - id);
        }
        int index = stored.indexOfId(id);
        if (index < 0) {
            return new FieldReader.Constant(column.defaultValue());
        }
        FieldReader reader = stored.reader(index);
        return stored.schema().columns().get(index).type().equals(column.type())
                ? reader
                : new FieldReader.Widened(reader, column.type());
    }
}
