package dev.cairn.table.internal.load;

import dev.cairn.codec.internal.Trailer;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.kv.internal.Slice;
import dev.cairn.table.DuplicateKeys;
import dev.cairn.table.WriteMode;
import dev.cairn.table.internal.catalog.Edit;
import dev.cairn.table.internal.catalog.TableDef;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a key's staged edits make of its stored row.
 *
 * @param now the time at which stored rows are judged, and from which written ones live
 */
public record Fold(TableDef table, WriteMode mode, DuplicateKeys duplicates, Instant now) {
    /** The stored row, unless it is absent or has expired. */
    byte @Nullable [] live(@Nullable Slice stored) {
        return stored != null && table.isLive(stored, now.getEpochSecond()) ? stored.toArray() : null;
    }

    /** The row afterwards, with its expiry set and its lineage not, or {@code before} itself if nothing touches it. */
    byte @Nullable [] apply(byte[] key, byte @Nullable [] before, List<Edit> edits) {
        if (edits.isEmpty()) {
            return mode == WriteMode.REPLACE ? null : before;
        }
        if (edits.size() > 1 && duplicates == DuplicateKeys.REFUSE) {
            throw refusal(key, "is given " + edits.size() + " times");
        }
        if (before != null && mode == WriteMode.APPEND) {
            throw refusal(key, "exists already, and append only adds rows");
        }
        byte[] row = before;
        for (Edit edit : edits) {
            if (row == null && edit.kind() == Edit.Kind.UPDATE) {
                throw refusal(key, "has no row to update");
            }
            try {
                row = edit.apply(table, key, row);
            } catch (InvalidInputException e) {
                throw new InvalidInputException(
                        e.getMessage() + ", in the row with key " + table.keys().wrap(key), e);
            }
        }
        if (row != null && table.expires()) {
            Trailer.setExpiry(row, Edit.expiry(now, table.options().ttl().orElseThrow()));
        }
        return row;
    }

    /** Whether a key's row afterwards is another than before, by presence or by values. */
    boolean changes(byte[] key, byte @Nullable [] before, byte @Nullable [] after) {
        return (before == null || after == null)
                ? (before != null || after != null)
                : !table.sameValues(key, before, after);
    }

    /** The row whose id the row afterwards keeps, or null if that is a new row. Edits that cancel out keep the old one. */
    static byte @Nullable [] predecessor(byte @Nullable [] before, List<Edit> edits, boolean changed) {
        return changed && edits.stream().anyMatch(edit -> edit.kind() == Edit.Kind.DELETE) ? null : before;
    }

    private InvalidInputException refusal(byte[] key, String problem) {
        return new InvalidInputException(table + ": key " + table.keys().wrap(key) + " " + problem);
    }
}
