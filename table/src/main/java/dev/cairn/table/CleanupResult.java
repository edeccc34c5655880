package dev.cairn.table;

/** The versions that a cleanup retired and the files that it deleted, or would. Immutable. */
public record CleanupResult(long versions, long files, long bytes) {}
