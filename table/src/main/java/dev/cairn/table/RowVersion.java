package dev.cairn.table;

import dev.cairn.codec.Row;
import java.util.Optional;

/** A row as a version left it, under that version's schema, or empty if the version deleted it. Immutable. */
public record RowVersion(VersionInfo version, Optional<Row> row) {}
