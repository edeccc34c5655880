/** Benchmarks of whole jobs, each in a JVM of its own with stated limits. */
@NullMarked
package dev.cairn.jmh.scenario;

import org.jspecify.annotations.NullMarked;
