package dev.cairn.table;

import java.io.Serializable;

/** Numbers of changed rows. Immutable. */
public record ChangeCounts(long inserted, long updated, long deleted) implements Serializable {
    public static final ChangeCounts NONE = new ChangeCounts(0, 0, 0);

    public ChangeCounts plus(ChangeCounts other) {
        return new ChangeCounts(inserted + other.inserted, updated + other.updated, deleted + other.deleted);
    }
}
