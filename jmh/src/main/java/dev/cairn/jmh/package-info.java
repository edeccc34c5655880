/** The command behind {@code jmh/run}. */
@NullMarked
package dev.cairn.jmh;

import org.jspecify.annotations.NullMarked;
