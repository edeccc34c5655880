package dev.cairn.table;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What is chosen when a table is created, and never changes. Immutable: each setter returns a changed copy. */
public final class TableOptions {
    private static final class State extends Settings<State> {
        Layout layout = Layout.SPEED;
        boolean lineage = false;

        @Nullable
        Duration ttl;
    }

    private final State state;

    private TableOptions(State state) {
        this.state = state;
    }

    public static TableOptions defaults() {
        return new TableOptions(new State());
    }

    /** How rows are stored; {@link Layout#SPEED} by default. */
    public TableOptions layout(Layout layout) {
        return new TableOptions(state.with(s -> s.layout = requireNonNull(layout)));
    }

    public Layout layout() {
        return state.layout;
    }

    /**
     * Whether each row has an id and knows the versions that created and last changed it. It costs 24 bytes a row, and
     * a read before each write.
     */
    public TableOptions lineage(boolean lineage) {
        return new TableOptions(state.with(s -> s.lineage = lineage));
    }

    public boolean lineage() {
        return state.lineage;
    }

    /** Makes rows expire this long after their last write, rounded up to whole seconds. */
    public TableOptions ttl(Duration ttl) {
        return new TableOptions(state.with(s -> s.ttl = Settings.wholeSeconds("ttl", ttl)));
    }

    public Optional<Duration> ttl() {
        return Optional.ofNullable(state.ttl);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TableOptions options
                && layout() == options.layout()
                && lineage() == options.lineage()
                && ttl().equals(options.ttl());
    }

    @Override
    public int hashCode() {
        return Objects.hash(layout(), lineage(), ttl());
    }

    @Override
    public String toString() {
        return "layout " + layout().name().toLowerCase(Locale.ROOT) + (lineage() ? ", lineage" : ", no lineage")
                + ttl().map(ttl -> ", ttl " + ttl).orElse(", no expiry");
    }
}
