package dev.cairn.jmh.compare;

import dev.cairn.jmh.common.Summary;
import dev.cairn.jmh.common.Tally;
import org.jspecify.annotations.Nullable;

/** An engine that holds the orders table. Each read builds its key and decodes a {@link Summary}. For one thread. */
interface Contender extends AutoCloseable {
    @Nullable
    Summary get(int tenant, long id);

    /** Reads the rows with these numbers in one call, and leaves them in {@code found} in the same order. */
    void multiGet(int[] rows, @Nullable Summary[] found);

    /** Reads up to so many of a tenant's rows. */
    void scan(int tenant, int limit, Tally tally);

    /** Reads every row, bucket by bucket. */
    void scanAll(Tally tally);

    @Override
    void close();
}
