/** A writer's metrics for Micrometer, which the user puts on the class path. */
@NullMarked
package dev.cairn.table.micrometer;

import org.jspecify.annotations.NullMarked;
