/** Sorts staged edits in bounded memory, and builds sorted runs from them without a database. */
@NullMarked
package dev.cairn.table.internal.load;

import org.jspecify.annotations.NullMarked;
