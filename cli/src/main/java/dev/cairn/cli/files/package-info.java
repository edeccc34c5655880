/** Reads and writes data files: CSV, TSV, JSON and Parquet. It knows rows and schemas, but no store and no command. */
@NullMarked
package dev.cairn.cli.files;

import org.jspecify.annotations.NullMarked;
