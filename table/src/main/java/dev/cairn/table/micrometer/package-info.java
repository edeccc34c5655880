/** The API that gives a writer's metrics to Micrometer, which the user puts on the class path. */
@NullMarked
package dev.cairn.table.micrometer;

import org.jspecify.annotations.NullMarked;
