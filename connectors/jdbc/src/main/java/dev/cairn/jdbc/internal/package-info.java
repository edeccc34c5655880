/** The JDBC objects, built on Avatica, which hand statements to a session. */
@NullMarked
package dev.cairn.jdbc.internal;

import org.jspecify.annotations.NullMarked;
