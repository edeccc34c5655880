package dev.cairn.jmh.common;

import java.math.BigInteger;

/**
 * What the table holds after some publishes of updates and deletes. It is arithmetic and not an array, so that checking an
 * answer costs no cache miss.
 */
public final class Model {
    public static final int DELETED = -1;

    private static final int DELETE_EVERY = 10;

    private final int rows;
    private final int perPublish;
    private final int changes;
    private final long inverse;
    private final Tally[] tenants;
    private final Tally whole = new Tally();

    private Model(int rows, int changes) {
        this.rows = rows;
        this.perPublish = Math.min(1000, rows / 20);
        this.changes = changes / perPublish * perPublish;
        this.inverse = BigInteger.valueOf(Orders.scattered(1, rows))
                .modInverse(BigInteger.valueOf(rows))
                .longValue();
        this.tenants = new Tally[rows / Orders.ROWS_PER_TENANT];
        for (int row = 0; row < rows; row++) {
            if (row % Orders.ROWS_PER_TENANT == 0) {
                tenants[Orders.tenant(row)] = new Tally();
            }
            if (revision(row) != DELETED) {
                tenants[Orders.tenant(row)].add(row, revision(row));
                whole.add(row, revision(row));
            }
        }
    }

    public static Model loaded(int rows) {
        return new Model(rows, 0);
    }

    /** A quarter of the rows have changed, and a tenth of those are gone: 500 publishes of 1,000 for 2,000,000 rows. */
    public static Model churned(int rows) {
        return new Model(rows, rows / 4);
    }

    public int rows() {
        return rows;
    }

    public int publishes() {
        return changes / perPublish;
    }

    /** The rows that one of the publishes changes, counting those from 0. */
    public int[] changedBy(int publish) {
        int[] changed = new int[perPublish];
        for (int i = 0; i < perPublish; i++) {
            changed[i] = Orders.scattered(publish * perPublish + i, rows);
        }
        return changed;
    }

    public int revision(int row) {
        int position = changes == 0 ? 0 : (int) (row * inverse % rows);
        return position >= changes ? 0 : position % DELETE_EVERY == 0 ? DELETED : 1;
    }

    public Tally tenant(int tenant) {
        return tenants[tenant];
    }

    public Tally whole() {
        return whole;
    }
}
