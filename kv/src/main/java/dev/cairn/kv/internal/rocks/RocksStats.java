package dev.cairn.kv.internal.rocks;

/** A database's figures at one moment. The first two are those of the whole process. */
public record RocksStats(
        long budgetBytes,
        long cacheBytes,
        long memtableBytes,
        long fileBytes,
        long pendingCompactionBytes,
        long runningCompactions,
        long stalls,
        long stallNanos,
        long backgroundErrors) {}
