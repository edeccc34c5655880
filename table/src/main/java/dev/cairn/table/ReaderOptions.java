package dev.cairn.table;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What a global reader reads, and how. Immutable: each setter returns a changed copy. */
public final class ReaderOptions {
    private static final class State extends Settings<State> {
        StoreOptions store = StoreOptions.defaults();
        Ref at = Ref.MAIN;
        Duration pollEvery = Duration.ofSeconds(1);
        Set<String> tables = Set.of();

        @Nullable
        BucketRange buckets;

        BiConsumer<View, View> listener = (before, after) -> {};
    }

    private final State state;

    private ReaderOptions(State state) {
        this.state = state;
    }

    public static ReaderOptions defaults() {
        return new ReaderOptions(new State());
    }

    /** The options of the store itself, those of the file cache among them. */
    public ReaderOptions store(StoreOptions store) {
        return new ReaderOptions(state.with(s -> s.store = requireNonNull(store)));
    }

    public StoreOptions store() {
        return state.store;
    }

    /** What to read; {@code main} by default. It is looked up again at each refresh. */
    public ReaderOptions at(Ref at) {
        return new ReaderOptions(state.with(s -> s.at = requireNonNull(at)));
    }

    public Ref at() {
        return state.at;
    }

    /** How often a following reader looks for a new version, give or take a fifth; each second by default. */
    public ReaderOptions pollEvery(Duration pollEvery) {
        return new ReaderOptions(state.with(s -> s.pollEvery = Settings.positive("pollEvery", pollEvery)));
    }

    public Duration pollEvery() {
        return state.pollEvery;
    }

    /** Loads only these tables, and refuses reads of others. With none given, it loads all. */
    public ReaderOptions tables(Set<String> tables) {
        return new ReaderOptions(state.with(s -> s.tables = Set.copyOf(tables)));
    }

    public Set<String> tables() {
        return state.tables;
    }

    /** Loads only these buckets, and refuses keys of others. */
    public ReaderOptions buckets(BucketRange buckets) {
        return new ReaderOptions(state.with(s -> s.buckets = requireNonNull(buckets)));
    }

    public Optional<BucketRange> buckets() {
        return Optional.ofNullable(state.buckets);
    }

    /**
     * Is called after each swap with the versions before and after, on the thread that refreshed. The reader closes
     * both views when the call returns, and logs what it throws.
     */
    public ReaderOptions listener(BiConsumer<View, View> listener) {
        return new ReaderOptions(state.with(s -> s.listener = requireNonNull(listener)));
    }

    public BiConsumer<View, View> listener() {
        return state.listener;
    }
}
