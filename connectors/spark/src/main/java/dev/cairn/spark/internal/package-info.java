/** The Spark data source {@code cairn}. Users reach it by that name and its options, and by no class. */
@NullMarked
package dev.cairn.spark.internal;

import org.jspecify.annotations.NullMarked;
