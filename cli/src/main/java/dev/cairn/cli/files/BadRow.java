package dev.cairn.cli.files;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record that cannot become a row.
 *
 * @param position its line or, in Parquet, its number
 * @param message what is wrong, with the file, line, column and value
 * @param cells its cells as the file has them
 */
public record BadRow(long position, String message, List<@Nullable Object> cells) {}
