package dev.cairn.snapshot.internal;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Times as the metadata keeps them: microseconds since 1970. */
public final class Micros {
    private Micros() {}

    public static long of(Instant time) {
        long seconds = Math.max(-9_000_000_000_000L, Math.min(9_000_000_000_000L, time.getEpochSecond()));
        return seconds * 1_000_000 + time.getNano() / 1000;
    }

    public static Instant toInstant(long micros) {
        return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    }
}
