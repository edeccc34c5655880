/** Cairn's exceptions: unchecked, and one type for each thing that the caller does next. Misuse, such as use after close,
 * is an {@link java.lang.IllegalStateException}. */
@NullMarked
package dev.cairn.errors;

import org.jspecify.annotations.NullMarked;
