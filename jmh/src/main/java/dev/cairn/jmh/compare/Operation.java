package dev.cairn.jmh.compare;

import java.util.Locale;

/** What is timed. Reads come first, because they expect the rows as they were loaded. */
enum Operation {
    GET(Reads.class, "get"),
    MISS(Reads.class, "get"),
    ZIPFIAN(Reads.class, "get"),
    MULTIGET(Reads.class, "key"),
    SCAN100(Reads.class, "scan"),
    FULLSCAN(Reads.class, "row"),
    ORDERED(Reads.class, "row"),
    PUT(Writes.class, "put"),
    BATCH(Writes.class, "row"),
    LOAD(Loads.class, "row");

    /** The class that has a benchmark method of this name. */
    final Class<?> benchmarks;

    /** What a reported time is for. */
    final String unit;

    Operation(Class<?> benchmarks, String unit) {
        this.benchmarks = benchmarks;
        this.unit = unit;
    }

    /** Whether one call goes through the whole table, and so is long enough to be a turn and to warm up. */
    boolean isWholeTable() {
        return this == FULLSCAN || this == ORDERED || this == LOAD;
    }

    int unitsPerCall(int rows) {
        return isWholeTable() ? rows : this == MULTIGET ? Reads.MULTI_GET_KEYS : this == BATCH ? Writes.BATCH_ROWS : 1;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
