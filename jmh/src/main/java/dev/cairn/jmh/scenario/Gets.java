package dev.cairn.jmh.scenario;

import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Variant;
import dev.cairn.jmh.engines.Contender;
import java.util.SplittableRandom;

/** Checked gets of uniformly random rows, as they were loaded. For one thread. */
final class Gets {
    private final SplittableRandom random = new SplittableRandom();
    private final Contender contender;
    private final int rows;

    Gets(Contender contender, int rows) {
        this.contender = contender;
        this.rows = rows;
    }

    void one() {
        int row = random.nextInt(rows);
        Orders.check(row, 0, contender.get(Variant.PLAIN.key(row)));
    }

    /** The mean nanoseconds of so many. */
    double time(int count) {
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            one();
        }
        return (double) (System.nanoTime() - start) / count;
    }
}
