/** Plans and runs queries with Calcite, and narrows what they read. */
@NullMarked
package dev.cairn.jdbc.internal.query;

import org.jspecify.annotations.NullMarked;
