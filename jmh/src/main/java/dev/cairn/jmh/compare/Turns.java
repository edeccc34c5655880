package dev.cairn.jmh.compare;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * The order in which contenders run, which is the same in every instance. Each has one turn in a round, and each round is
 * shuffled, so that none always inherits the garbage and the unwritten pages of the same other.
 */
final class Turns {
    private final Random random = new Random(1);
    private final List<Integer> round;
    private int taken;

    Turns(int contenders) {
        round = new ArrayList<>(IntStream.range(0, contenders).boxed().toList());
    }

    /** The index of the contender whose turn it is. */
    int next() {
        if (taken % round.size() == 0) {
            Collections.shuffle(round, random);
        }
        return round.get(taken++ % round.size());
    }

    /** Sorts the scores of whole rounds, which came after so many other turns, by contender and then by round. */
    static double[][] byContender(int contenders, int earlierTurns, double[] scores) {
        Turns turns = new Turns(contenders);
        for (int i = 0; i < earlierTurns; i++) {
            turns.next();
        }
        double[][] sorted = new double[contenders][scores.length / contenders];
        for (int i = 0; i < scores.length; i++) {
            sorted[turns.next()][i / contenders] = scores[i];
        }
        return sorted;
    }
}
