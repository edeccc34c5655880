package dev.cairn.jmh.compare;

import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Summary;
import dev.cairn.jmh.common.Tally;
import dev.cairn.jmh.common.WrongAnswer;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/**
 * The timed reads, on uniformly random keys. Each JMH iteration goes to the next contender in turn, so that a machine whose
 * speed drifts slows them all alike. Every answer is checked, which also keeps the compiler from dropping the work.
 */
@State(Scope.Thread)
public class Reads {
    static final int MULTI_GET_KEYS = 100;

    private final Field field = Field.current();
    private final int rows = field.rows();
    private final SplittableRandom random = new SplittableRandom(1);
    private final int[] wanted = new int[MULTI_GET_KEYS];
    private final @Nullable Summary[] found = new Summary[MULTI_GET_KEYS];
    private Contender contender = field.contenders().get(0);
    private int turns;

    @Setup(Level.Iteration)
    public void nextTurn() {
        contender = field.contenders().get(turns++ % field.contenders().size());
    }

    @Benchmark
    public void get() {
        int row = random.nextInt(rows);
        Orders.check(row, 0, contender.get(Orders.tenant(row), Orders.id(row)));
    }

    @Benchmark
    public void miss() {
        int row = random.nextInt(rows);
        Summary summary = contender.get(Orders.tenant(row), Orders.id(row) + 1);
        if (summary != null) {
            throw new WrongAnswer("a get of an absent key", "no row", summary);
        }
    }

    @Benchmark
    public void multiGet() {
        for (int i = 0; i < wanted.length; i++) {
            wanted[i] = random.nextInt(rows);
        }
        contender.multiGet(wanted, found);
        for (int i = 0; i < wanted.length; i++) {
            Orders.check(wanted[i], 0, found[i]);
        }
    }

    @Benchmark
    public void scan100() {
        int tenant = random.nextInt(rows / Orders.ROWS_PER_TENANT);
        Tally tally = new Tally();
        contender.scan(tenant, Orders.ROWS_PER_TENANT, tally);
        tally.check((long) tenant * Orders.ROWS_PER_TENANT, Orders.ROWS_PER_TENANT);
    }

    @Benchmark
    public void fullScan() {
        Tally tally = new Tally();
        contender.scanAll(tally);
        tally.check(0, rows);
    }
}
