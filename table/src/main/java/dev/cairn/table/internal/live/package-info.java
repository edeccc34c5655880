/** The writer: its directory, claims, live tables and publishing. */
@NullMarked
package dev.cairn.table.internal.live;

import org.jspecify.annotations.NullMarked;
