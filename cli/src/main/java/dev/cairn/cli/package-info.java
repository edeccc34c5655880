/** The {@code cairn} command: a thin layer over the library, with one class for each subcommand. */
@NullMarked
package dev.cairn.cli;

import org.jspecify.annotations.NullMarked;
