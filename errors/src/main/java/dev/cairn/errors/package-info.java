/**
 * The API of Cairn's exceptions: unchecked, and one type for each thing that the caller does next. Misuse, such as use
 * after close, is an {@link java.lang.IllegalStateException}. Exceptions hold nothing to close, and may be handed to
 * other threads. Their messages are for people, and may change.
 */
@NullMarked
package dev.cairn.errors;

import org.jspecify.annotations.NullMarked;
