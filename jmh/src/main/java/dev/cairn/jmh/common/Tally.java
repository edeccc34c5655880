package dev.cairn.jmh.common;

import dev.cairn.table.Cursor;

/** Counts and sums the rows of a scan, which is cheap enough to do while it is timed. */
public final class Tally {
    private long count;
    private long sum;
    private long revisions;

    public void add(Found found) {
        add(Orders.rowOf(found), (int) (found.amount() >>> 32));
    }

    public void add(int row, int revision) {
        count++;
        sum += row;
        revisions += revision;
    }

    /** Adds all that a cursor gives, and closes it. */
    public Tally addAll(Cursor<? extends Found> cursor) {
        try (cursor) {
            while (cursor.hasNext()) {
                add(cursor.next());
            }
        }
        return this;
    }

    /** Throws unless the count and the sum are those of so many consecutive rows, of any revisions. */
    public void check(long first, long rows) {
        WrongAnswer.unlessEqual("the number of rows scanned", rows, count);
        WrongAnswer.unlessEqual("the sum of the rows scanned", rows * first + rows * (rows - 1) / 2, sum);
    }

    public void check(Tally expected) {
        WrongAnswer.unlessEqual("the number of rows scanned", expected.count, count);
        WrongAnswer.unlessEqual("the sum of the rows scanned", expected.sum, sum);
        WrongAnswer.unlessEqual("the sum of their revisions", expected.revisions, revisions);
    }
}
