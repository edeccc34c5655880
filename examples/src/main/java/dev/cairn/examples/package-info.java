/** Small programs that use the library. No API. */
@NullMarked
package dev.cairn.examples;

import org.jspecify.annotations.NullMarked;
