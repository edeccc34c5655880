package dev.cairn.table;

import dev.cairn.errors.InvalidInputException;
import java.io.Serializable;

/** The buckets from {@code first} up to but without {@code end}. Immutable. */
public record BucketRange(int first, int end) implements Serializable {
    public BucketRange {
        if (first < 0 || end <= first) {
            throw new InvalidInputException("there are no buckets from " + first + " up to " + end);
        }
    }

    public boolean contains(int bucket) {
        return bucket >= first && bucket < end;
    }

    @Override
    public String toString() {
        return end == first + 1 ? "bucket " + first : "buckets " + first + " to " + (end - 1);
    }
}
