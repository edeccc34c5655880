/** Reads and writes that are planned in one process and carried out in others. */
@NullMarked
package dev.cairn.table.internal.plan;

import org.jspecify.annotations.NullMarked;
