/** The API of tables, writers, readers and history. Start from {@code dev.cairn.Cairn}. Only Cairn implements the interfaces
 * here, except {@link dev.cairn.table.Validator}, and they may gain methods. */
@NullMarked
package dev.cairn.table;

import org.jspecify.annotations.NullMarked;
