/** Views, shard readers and global readers: published versions as users hold them. */
@NullMarked
package dev.cairn.table.internal.serve;

import org.jspecify.annotations.NullMarked;
