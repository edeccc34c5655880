/** The one read path of live tables, shard readers and global readers, and the opening of published files. */
@NullMarked
package dev.cairn.table.internal.read;

import org.jspecify.annotations.NullMarked;
