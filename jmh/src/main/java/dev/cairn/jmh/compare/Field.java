package dev.cairn.jmh.compare;

import static java.util.Objects.requireNonNull;

import dev.cairn.jmh.common.Tally;
import dev.cairn.kv.internal.Resources;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The contenders of a comparison, Cairn first, loaded and warm. They serve all of its workloads and rounds. */
record Field(int rows, List<Contender> contenders) implements AutoCloseable {
    /** JMH constructs benchmarks itself and passes them only strings, so they find the field here. */
    private static final AtomicReference<@Nullable Field> CURRENT = new AtomicReference<>();

    static Field open(Path directory, int rows, List<Peer> peers) {
        List<Contender> contenders = new ArrayList<>();
        return Resources.orClose(contenders, () -> {
            contenders.add(new CairnSnapshot(directory.resolve("cairn"), rows));
            peers.forEach(peer -> contenders.add(peer.open(directory.resolve(peer.toString()), rows)));
            // One scan checks the load, and fills the contender's caches.
            for (Contender contender : contenders) {
                Tally tally = new Tally();
                contender.scanAll(tally);
                tally.check(0, rows);
            }
            Field field = new Field(rows, List.copyOf(contenders));
            CURRENT.set(field);
            return field;
        });
    }

    static Field current() {
        return requireNonNull(CURRENT.get(), "these benchmarks are started by jmh/run");
    }

    @Override
    public void close() {
        CURRENT.set(null);
        Resources.closeAll(contenders);
    }
}
