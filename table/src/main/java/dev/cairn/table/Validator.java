package dev.cairn.table;

import dev.cairn.errors.InvalidInputException;
import java.util.Locale;

/** A check on a change set's result, which users may implement. It runs on the committing thread, and nobody closes it. */
@FunctionalInterface
public interface Validator {
    /**
     * Vetoes the commit by throwing; the committer gets that exception. {@code staged.diff(base, table)} gives the changes.
     * The change set closes both views.
     */
    void validate(View base, View staged);

    /** Vetoes a commit that changes the row count of a table that had rows by more than a percentage. */
    static Validator maxRowCountChange(String table, double percent) {
        if (!(percent >= 0)) {
            throw new InvalidInputException("the percentage must be 0 or more, found " + percent);
        }
        return (base, staged) -> {
            boolean existed = base.tableNames().contains(table);
            long before = existed ? base.rowCount(table) : 0;
            long after = existed && !staged.tableNames().contains(table) ? 0 : staged.rowCount(table);
            if (before > 0 && Math.abs(after - before) * 100.0 > percent * before) {
                throw new InvalidInputException(String.format(
                        Locale.ROOT,
                        "table '%s' would go from %d rows to %d, a change of %.1f%%, and at most %s%% is allowed",
                        table,
                        before,
                        after,
                        Math.abs(after - before) * 100.0 / before,
                        percent));
            }
        };
    }
}
