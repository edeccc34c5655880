/** The check of everything that a store retains. */
@NullMarked
package dev.cairn.table.internal.verify;

import org.jspecify.annotations.NullMarked;
