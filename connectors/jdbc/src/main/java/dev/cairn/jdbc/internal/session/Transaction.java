package dev.cairn.jdbc.internal.session;

import dev.cairn.codec.Row;
import dev.cairn.errors.CairnException;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.CommitResult;
import dev.cairn.table.Ref;
import dev.cairn.table.StagedTable;
import dev.cairn.table.Store;
import dev.cairn.table.TableReader;
import dev.cairn.table.View;
import dev.cairn.table.WriteMode;
import java.sql.SQLTransactionRollbackException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One version and, from the first change on, a change set on top of it. So a transaction that only reads registers nothing in
 * the store. Result sets retain it, to keep the version open after it has ended.
 */
final class Transaction implements AutoCloseable {
    private final Store store;
    private final View view;
    private final Supplier<CommitOptions> options;
    private final Set<String> read = new HashSet<>();
    private final AtomicInteger holders = new AtomicInteger(1);
    private @Nullable ChangeSet changes;
    private boolean broken;

    Transaction(Store store, Ref version, Supplier<CommitOptions> options) {
        this.store = store;
        this.view = store.view(version);
        this.options = options;
    }

    Transaction retain() {
        holders.incrementAndGet();
        return this;
    }

    List<String> tableNames() {
        return changes != null ? changes.tableNames() : view.tableNames();
    }

    TableReader<Row> table(String name) {
        if (changes != null) {
            return changes.table(name);
        }
        TableReader<Row> table = view.table(name);
        read.add(name);
        return table;
    }

    boolean hasChanges() {
        return changes != null;
    }

    ChangeSet changes() {
        if (changes == null) {
            changes = store.begin(options.get().expect(view.version().number()));
            // The commit must also fail if a table that was read before now has changed.
            read.forEach(changes::table);
        }
        return changes;
    }

    /** Stages rows that have all been checked. If that still fails, part of a statement is staged, and nothing may commit. */
    void stage(String table, Consumer<StagedTable<Row>> rows) {
        StagedTable<Row> staged = changes().stage(table, WriteMode.MERGE);
        broken = true;
        try {
            rows.accept(staged);
        } catch (CairnException e) {
            throw SqlErrors.unchecked(new SQLTransactionRollbackException(
                    "the transaction was rolled back: " + e.getMessage(), SqlErrors.ROLLED_BACK, e));
        }
        broken = false;
    }

    boolean isBroken() {
        return broken;
    }

    CommitResult commit() {
        return changes != null
                ? changes.commit()
                : new CommitResult(
                        CommitResult.Outcome.UNCHANGED, view.version().number(), Optional.empty());
    }

    void discard() {
        if (changes != null) {
            changes.close();
        }
    }

    @Override
    public void close() {
        if (holders.decrementAndGet() == 0) {
            view.close();
        }
    }
}
