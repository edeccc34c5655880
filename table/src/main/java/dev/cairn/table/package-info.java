/**
 * The API of tables, writers, readers and history. Start from {@link dev.cairn.Cairn}.
 *
 * <p>Each type says which threads may use it and, if it is {@link java.lang.AutoCloseable}, who closes it. Nothing else
 * needs closing. Whatever is immutable, as all enums and records here are, may be shared between threads. Closing twice
 * does no harm, and use after closing throws {@link java.lang.IllegalStateException}.
 *
 * <p>Only Cairn implements the interfaces here, except {@link dev.cairn.table.Validator}, and they may gain methods.
 * Enums and sealed interfaces may gain cases.
 */
@NullMarked
package dev.cairn.table;

import org.jspecify.annotations.NullMarked;
