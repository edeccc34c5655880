package dev.cairn.table;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/** A clock that moves only when told to, and that can run an action in the middle of a call that reads it. */
final class SetClock extends Clock {
    private final AtomicReference<Instant> now =
            new AtomicReference<>(Instant.now().truncatedTo(ChronoUnit.SECONDS));
    private final AtomicReference<Runnable> next = new AtomicReference<>();

    void advance(Duration time) {
        now.updateAndGet(instant -> instant.plus(time));
    }

    void atNextReading(Runnable action) {
        next.set(action);
    }

    @Override
    public Instant instant() {
        Optional.ofNullable(next.getAndSet(null)).ifPresent(Runnable::run);
        return now.get();
    }

    @Override
    public ZoneId getZone() {
        return ZoneOffset.UTC;
    }

    @Override
    public Clock withZone(ZoneId zone) {
        throw new UnsupportedOperationException();
    }
}
