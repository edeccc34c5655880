package dev.cairn.table;

import java.io.Serializable;
import java.util.List;

/**
 * A read of one fixed version, or of the diff of two, for an engine that spreads it over processes. Immutable, safe for
 * any number of threads, and it needs no closing. Its serialized form is only for processes that run the same release.
 * Only Cairn implements this interface.
 *
 * <p>The plan holds no lease of its own. Keep the views that it came from open until its last split has been read: cleanup
 * then leaves its files alone, even if it retires the version meanwhile.
 */
public interface ScanPlan<T> extends Serializable {
    /** About how many stored bytes it covers, counting all columns. Only filters that rule out buckets or keys lower this. */
    long bytes();

    /** About how many rows it covers, in the same way. */
    long rows();

    /**
     * The plan in parts of about so many bytes, which together give each item once. A part is one or more buckets of one
     * shard, and buckets that are known to give nothing may be in none.
     */
    List<Split<T>> splits(long bytes);

    /**
     * A part of a plan, to be read in any process that reaches the store. Immutable, and it needs no closing. Only
     * Cairn implements this interface.
     */
    interface Split<T> extends Serializable {
        /** The buckets that it reads. */
        BucketRange buckets();

        /**
         * Opens the store and starts to read, with no native code and no write access. The order is not specified. The caller
         * closes the result, and with it the store. A split may be opened any number of times, by any threads.
         */
        Results<T> open(StoreOptions options);
    }
}
