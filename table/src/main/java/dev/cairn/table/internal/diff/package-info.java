/** Differences between versions, found from the files that they do not share. */
@NullMarked
package dev.cairn.table.internal.diff;

import org.jspecify.annotations.NullMarked;
