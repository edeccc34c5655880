package dev.cairn.kv.internal.sst;

/**
 * What indexing learned about an SST file.
 *
 * @param keys the distinct keys, of which {@code tombstones} are deleted
 */
public record SstSummary(long fingerprint, byte[] smallest, byte[] largest, long keys, long tombstones) {}
