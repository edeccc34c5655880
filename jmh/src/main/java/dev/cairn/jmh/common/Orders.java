package dev.cairn.jmh.common;

import dev.cairn.codec.Key;
import dev.cairn.codec.PrimaryKey;
import dev.cairn.codec.Schema;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.StagedTable;
import dev.cairn.table.Store;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import dev.cairn.table.WriteMode;
import java.util.Optional;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * The table of every benchmark. A row follows from its number and its revision alone, so answers are checked without a
 * copy of the data.
 */
public final class Orders {
    public static final String TABLE = "orders";
    public static final int ROWS_PER_TENANT = 100;
    public static final PrimaryKey KEY = PrimaryKey.primaryKey("tenant", "id");
    public static final Schema SCHEMA = Schema.of(Order.class, KEY);

    private static final String[] STATUSES = {"open", "paid", "shipped", "returned"};
    private static final int CUSTOMER_LENGTH = 16;
    private static final int NOTE_LENGTH = 46;
    private static final String LETTERS = new SplittableRandom(1)
            .ints(0x10000 + NOTE_LENGTH, 'a', 'z' + 1)
            .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
            .toString();

    private Orders() {}

    public static int tenant(int row) {
        return row / ROWS_PER_TENANT;
    }

    /** Ids are even, which leaves an absent key between any two rows. */
    public static long id(int row) {
        return 2L * row;
    }

    public static Key key(TableReader<?> table, int row) {
        return table.key(tenant(row), id(row));
    }

    public static Order row(int row, int revision) {
        long amount = (long) revision << 32 | row;
        long noise = new SplittableRandom(amount).nextLong();
        return new Order(
                tenant(row),
                id(row),
                amount,
                status(row),
                noise >>> 20,
                noise >>> 19,
                (int) (noise & 15),
                (int) (noise >>> 56),
                (noise & 0xFFFF) / 100.0,
                noise < 0,
                letters(noise, CUSTOMER_LENGTH),
                letters(noise >>> 16, NOTE_LENGTH));
    }

    private static String status(int row) {
        return STATUSES[row & 3];
    }

    private static String letters(long noise, int length) {
        int at = (int) (noise & 0xFFFF);
        return LETTERS.substring(at, at + length);
    }

    /** The number of the row that was read. Throws unless both of its fields agree on it. */
    public static int rowOf(Found found) {
        int row = (int) found.amount();
        if (!found.status().equals(status(row))) {
            throw new WrongAnswer("the status of row " + row, status(row), found.status());
        }
        return row;
    }

    /** The revision that was read. Throws unless it is one of this row. */
    public static int revisionOf(int row, @Nullable Found found) {
        if (found == null || rowOf(found) != row) {
            throw new WrongAnswer("a get", "row " + row, found);
        }
        return (int) (found.amount() >>> 32);
    }

    public static void check(int row, int revision, @Nullable Found found) {
        WrongAnswer.unlessEqual("a row's revision", revision, found == null ? Model.DELETED : revisionOf(row, found));
    }

    /** The row at a position of an order that visits each of so many rows once, far from the one before. */
    public static int scattered(int position, int rows) {
        // The multiplier is a prime above any row count, so this is a permutation.
        return (int) (position * 2_654_435_761L % rows);
    }

    /** Creates the table and loads revision 0 of so many rows, unsorted, through one change set. */
    public static void load(Store store, int rows, TableOptions options) {
        try (ChangeSet changes = store.begin()) {
            changes.createTable(TABLE, SCHEMA, options);
            StagedTable<Order> orders = changes.stage(TABLE, Order.class, WriteMode.REPLACE);
            for (int i = 0; i < rows; i++) {
                orders.put(row(scattered(i, rows), 0));
            }
            WrongAnswer.unlessEqual(
                    "the load's counts",
                    Optional.of(new ChangeCounts(rows, 0, 0)),
                    changes.commit().counts());
        }
    }
}
