/** The rows, answer checks and statistics that all benchmarks share. */
@NullMarked
package dev.cairn.jmh.common;

import org.jspecify.annotations.NullMarked;
