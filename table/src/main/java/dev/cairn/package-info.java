/** The API's entry point, {@link dev.cairn.Cairn}. */
@NullMarked
package dev.cairn;

import org.jspecify.annotations.NullMarked;
