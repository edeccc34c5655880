package dev.cairn.table.internal.catalog;

import dev.cairn.codec.Row;
import dev.cairn.codec.internal.Patch;
import dev.cairn.codec.internal.RowFormat;
import dev.cairn.codec.internal.Trailer;
import dev.cairn.errors.ConflictException;
import dev.cairn.errors.InvalidInputException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A validated and encoded write to one key, which a live table applies at once and a change set at its commit.
 *
 * @param payload a whole stored row for {@link Kind#PUT}, nothing for a delete, and otherwise a {@link Patch}
 */
public record Edit(Kind kind, byte[] payload) {
    public static final Edit DELETE = new Edit(Kind.DELETE, new byte[0]);

    /** What an edit does. */
    public enum Kind {
        /** Sets every column. */
        PUT,
        /** Sets some columns, and creates the row if need be. */
        UPSERT,
        /** Sets some columns of a row that must exist. */
        UPDATE,
        DELETE
    }

    /** A put of values in column order. */
    public static Edit put(TableDef table, @Nullable Object[] values) {
        for (Object value : values) {
            if (value == RowFormat.ABSENT) {
                return new Edit(Kind.UPSERT, Patch.encode(table.name(), table.current(), values));
            }
        }
        return new Edit(Kind.PUT, encode(table, values));
    }

    public static Edit update(TableDef table, Row changes) {
        for (String name : changes.names()) {
            if (table.select(name).isLineage()
                    || table.schema().primaryKey().columns().contains(name)) {
                throw new InvalidInputException(
                        table + ", field '" + name + "': an update cannot change a key field or lineage");
            }
        }
        return new Edit(
                Kind.UPDATE,
                Patch.encode(table.name(), table.current(), table.wholeRows().values(changes)));
    }

    private static byte[] encode(TableDef table, @Nullable Object[] values) {
        return table.current().encode(table.name(), values, Trailer.flags(table.lineage(), table.expires()));
    }

    /** Whether the result depends on the row that was there. A put does if columns may have been added since it was made. */
    public boolean needsPrevious(TableDef table) {
        return kind != Kind.DELETE
                && (kind != Kind.PUT
                        || RowFormat.schemaId(payload, 0) != table.current().id());
    }

    /** The row afterwards, or null for none. The caller fills in its trailer. An update needs a {@code previous}. */
    public byte @Nullable [] apply(TableDef table, byte[] key, byte @Nullable [] previous) {
        if (!needsPrevious(table)) {
            return kind == Kind.DELETE ? null : payload;
        }
        // A row and a patch both start with their schema's id.
        RowFormat prepared = table.formats().get(RowFormat.schemaId(payload, 0));
        if (prepared == null) {
            throw new ConflictException("the schema of " + table + " was rolled back after this write was prepared");
        }
        @Nullable
        Object[] values = kind == Kind.PUT
                ? namedByOlderPut(table, key, prepared)
                : Patch.decode(payload, table.formats(), table.current());
        if (previous != null) {
            Row old = table.row(key, previous);
            for (int i = 0; i < values.length; i++) {
                if (values[i] == RowFormat.ABSENT && !table.current().isKey(i)) {
                    values[i] = old.get(i);
                }
            }
        }
        return encode(table, values);
    }

    private @Nullable Object[] namedByOlderPut(TableDef table, byte[] key, RowFormat older) {
        Row row = table.row(key, payload);
        @Nullable Object[] values = new Object[row.names().size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = older.indexOfId(table.current().columnIds().get(i)) < 0 ? RowFormat.ABSENT : row.get(i);
        }
        return values;
    }

    /** The first whole second at or after a time to live has passed, short of the value that means never. */
    public static long expiry(Instant now, Duration ttl) {
        return Math.max(
                1, Math.min(Trailer.NEVER, now.plus(ttl).plusNanos(999_999_999).getEpochSecond()));
    }
}
