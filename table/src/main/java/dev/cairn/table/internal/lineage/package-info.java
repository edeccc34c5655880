/** The map from the stamps in rows to the versions that published them. */
@NullMarked
package dev.cairn.table.internal.lineage;

import org.jspecify.annotations.NullMarked;
