/** Everything that makes a version or moves a name: change sets, shard commits, merges, rollback and rescale. */
@NullMarked
package dev.cairn.table.internal.change;

import org.jspecify.annotations.NullMarked;
