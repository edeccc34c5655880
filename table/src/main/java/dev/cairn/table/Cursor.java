package dev.cairn.table;

import java.util.Optional;

/**
 * The rows of a scan. For one thread; the caller closes it. It outlives its view, but not its reader or writer. Only
 * Cairn implements this interface.
 */
public interface Cursor<T> extends Results<T> {
    /**
     * A token for {@link Scan#resume} that continues after the last row returned, or empty if no row is left. It may be
     * asked for after closing, and used in another process. It is URL-safe, and holds that row's key unencrypted.
     */
    Optional<String> token();
}
