package dev.cairn.codec;

import dev.cairn.errors.InvalidInputException;
import java.io.Serializable;
import java.util.List;
import java.util.Set;

/**
 * The columns that identify and order rows, and their prefix that chooses a row's bucket. Immutable.
 *
 * @param bucketKey the first few of {@code columns}; rows that agree on them are stored together
 */
public record PrimaryKey(List<String> columns, List<String> bucketKey) implements Serializable {
    public PrimaryKey {
        columns = List.copyOf(columns);
        bucketKey = List.copyOf(bucketKey);
        if (columns.isEmpty()) {
            throw new InvalidInputException("a primary key needs at least one column");
        }
        if (Set.copyOf(columns).size() != columns.size()) {
            throw new InvalidInputException("primary key " + columns + " repeats a column");
        }
        if (bucketKey.isEmpty()
                || bucketKey.size() > columns.size()
                || !columns.subList(0, bucketKey.size()).equals(bucketKey)) {
            throw new InvalidInputException("bucket key " + bucketKey + " must be a prefix of primary key " + columns);
        }
    }

    /** A primary key that is bucketed by its first column. */
    public static PrimaryKey primaryKey(String... columns) {
        List<String> names = List.of(columns);
        return new PrimaryKey(names, names.subList(0, Math.min(1, names.size())));
    }

    /** This key, bucketed by the given prefix of it. */
    public PrimaryKey bucketedBy(String... prefix) {
        return new PrimaryKey(columns, List.of(prefix));
    }

    @Override
    public String toString() {
        return columns + " bucketed by " + bucketKey;
    }
}
