package dev.cairn.cli.files;

import java.util.Locale;
import java.util.Optional;

/** The formats of data files. */
public enum FileFormat {
    CSV,
    TSV,
    JSONL,
    JSON,
    PARQUET;

    /** The format that a file's name suggests, looking past {@code .gz}. */
    public static Optional<FileFormat> ofName(String file) {
        String name = file.toLowerCase(Locale.ROOT).replaceFirst("\\.gz$", "");
        return Optional.ofNullable(
                switch (name.substring(name.lastIndexOf('.') + 1)) {
                    case "csv" -> CSV;
                    case "tsv", "tab" -> TSV;
                    case "jsonl", "ndjson" -> JSONL;
                    case "json" -> JSON;
                    case "parquet" -> PARQUET;
                    default -> null;
                });
    }
}
