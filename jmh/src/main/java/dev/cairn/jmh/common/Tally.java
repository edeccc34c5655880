package dev.cairn.jmh.common;

import dev.cairn.table.Cursor;

/** Counts and sums the rows of a scan, which is cheap enough to do while it is timed. */
public final class Tally {
    private long count;
    private long sum;

    public void add(Summary found) {
        count++;
        sum += Orders.rowOf(found);
    }

    /** Adds all that a cursor gives, and closes it. */
    public Tally addAll(Cursor<Summary> cursor) {
        try (cursor) {
            while (cursor.hasNext()) {
                add(cursor.next());
            }
        }
        return this;
    }

    /** Throws unless the count and the sum are those of so many consecutive rows. */
    public void check(long first, long rows) {
        WrongAnswer.unlessEqual("the number of rows scanned", rows, count);
        WrongAnswer.unlessEqual("the sum of the rows scanned", rows * first + rows * (rows - 1) / 2, sum);
    }
}
