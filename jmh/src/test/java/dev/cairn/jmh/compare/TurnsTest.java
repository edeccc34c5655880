package dev.cairn.jmh.compare;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TurnsTest {
    private static final int CONTENDERS = 6;

    private static int[] order(int rounds) {
        return IntStream.generate(new Turns(CONTENDERS)::next)
                .limit((long) rounds * CONTENDERS)
                .toArray();
    }

    @Test
    void eachScoreGoesToTheContenderThatMadeIt() {
        int[] order = order(5);
        double[] scores = IntStream.range(2 * CONTENDERS, order.length)
                .mapToDouble(turn -> 10 * order[turn] + turn / CONTENDERS)
                .toArray();

        double[][] sorted = Turns.byContender(CONTENDERS, 2 * CONTENDERS, scores);

        for (int contender = 0; contender < CONTENDERS; contender++) {
            assertThat(sorted[contender]).containsExactly(10 * contender + 2, 10 * contender + 3, 10 * contender + 4);
        }
    }

    @Test
    void noContenderAlwaysFollowsTheSameOther() {
        int[] order = order(7);
        for (int contender : Arrays.copyOf(order, CONTENDERS)) {
            assertThat(IntStream.range(1, order.length)
                            .filter(turn -> order[turn] == contender)
                            .map(turn -> order[turn - 1])
                            .distinct())
                    .hasSizeGreaterThan(2);
        }
    }
}
