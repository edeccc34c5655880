package dev.cairn.jmh.compare;

import dev.cairn.jmh.common.Orders;
import java.util.Locale;

/** What is timed: a method of {@link Reads}, on the data in some state. */
public enum Workload {
    SNAPSHOT_GET("get", "get"),
    SNAPSHOT_MISS("miss", "get"),
    SNAPSHOT_MULTIGET("multiGet", "key"),
    SNAPSHOT_SCAN100("scan100", "scan of " + Orders.ROWS_PER_TENANT),
    SNAPSHOT_FULLSCAN("fullScan", "row");

    final String method;

    /** What a reported time is for. */
    final String unit;

    Workload(String method, String unit) {
        this.method = method;
        this.unit = unit;
    }

    int unitsPerCall(int rows) {
        return switch (this) {
            case SNAPSHOT_GET, SNAPSHOT_MISS, SNAPSHOT_SCAN100 -> 1;
            case SNAPSHOT_MULTIGET -> Reads.MULTI_GET_KEYS;
            case SNAPSHOT_FULLSCAN -> rows;
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '.');
    }
}
