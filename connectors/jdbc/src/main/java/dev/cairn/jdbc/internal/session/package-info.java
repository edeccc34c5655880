/** Parses statements and carries them out, in transactions, on a store. */
@NullMarked
package dev.cairn.jdbc.internal.session;

import org.jspecify.annotations.NullMarked;
