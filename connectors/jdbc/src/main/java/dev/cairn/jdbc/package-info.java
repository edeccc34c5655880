/** The JDBC driver: SQL over a store's tables, history and branches. */
@NullMarked
package dev.cairn.jdbc;

import org.jspecify.annotations.NullMarked;
