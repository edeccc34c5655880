package dev.cairn.jmh.compare;

import dev.cairn.jmh.common.Order;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.engines.Contender;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The timed writes, which replace uniformly random rows. Contenders take turns as in {@link Reads}, and are checked at the end. */
@State(Scope.Thread)
public class Writes {
    static final int BATCH_ROWS = 1000;

    private final Field field = Field.current();
    private final SplittableRandom random = new SplittableRandom(1);
    private final Turns turns = new Turns(field.contenders.size());
    private Contender.Writable contender = (Contender.Writable) field.contenders.get(0);
    private int[] revisions = {};

    @Setup(Level.Iteration)
    public void nextTurn() {
        contender = (Contender.Writable) field.contenders.get(turns.next());
        revisions = field.revisions(contender);
    }

    private Order next() {
        int row = random.nextInt(revisions.length);
        return Orders.row(row, ++revisions[row]);
    }

    @Benchmark
    public void put() {
        contender.put(next());
    }

    @Benchmark
    public void batch() {
        List<Order> orders = new ArrayList<>(BATCH_ROWS);
        for (int i = 0; i < BATCH_ROWS; i++) {
            orders.add(next());
        }
        contender.putAll(orders);
    }

    @TearDown
    public void check() {
        field.checkWrites();
    }
}
