package dev.cairn.jdbc.internal.session;

import dev.cairn.codec.Column;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.jdbc.internal.query.Plan;
import dev.cairn.jdbc.internal.query.SqlTypes;
import dev.cairn.jdbc.internal.query.SystemTables;
import dev.cairn.table.Branch;
import dev.cairn.table.Ref;
import dev.cairn.table.Store;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.calcite.rel.type.RelDataType;
import org.jspecify.annotations.Nullable;

/** A connection's place in a store, and its transaction. Calls take turns. */
public final class Session implements AutoCloseable {
    private final Store store;
    /** The id, since the branch may be renamed. */
    private final String branchId;

    private final @Nullable Long version;
    private final boolean openedReadOnly;
    private boolean readOnly;
    private boolean autoCommit = true;
    private @Nullable Transaction transaction;

    /** Takes over the store. With a {@code version}, which is a number or a tag, it stays there and is read-only. */
    public Session(Store store, String branch, @Nullable String version, boolean readOnly) {
        this.store = store;
        this.branchId = store.branches().stream()
                .filter(each -> each.name().equals(branch))
                .findFirst()
                .orElseThrow(() -> new InvalidInputException("there is no branch '" + branch + "'"))
                .id();
        this.version =
                version == null ? null : store.version(Scope.ref(version)).number();
        this.openedReadOnly = readOnly;
    }

    public synchronized Outcome execute(String sql, List<@Nullable Object> parameters) {
        Command command = Command.parse(sql);
        if (command.parameterCount() > parameters.size()) {
            throw SqlErrors.refuse(SqlErrors.UNSET_PARAMETER, "parameter " + (parameters.size() + 1) + " is not set");
        }
        if (command instanceof Command.Query query) {
            return query(query, parameters);
        }
        checkWritable();
        try (Scope scope = new Scope(store, transaction(), parameters)) {
            long rows = change(command, scope);
            if (autoCommit) {
                commit();
            }
            return new Outcome.Count(rows);
        } finally {
            if (autoCommit || (transaction != null && transaction.isBroken())) {
                rollback();
            }
        }
    }

    private long change(Command command, Scope scope) {
        if (command instanceof Command.Change change) {
            String table = scope.target(change.table());
            if (!table.equals(SystemTables.BRANCHES)) {
                return new TableChanges(scope, table).apply(change.statement());
            }
            if (!autoCommit) {
                throw SqlErrors.refuse(
                        SqlErrors.IN_TRANSACTION,
                        "a change to " + table + " cannot be rolled back, so it needs auto-commit");
            }
            return new BranchChanges(scope, store, branch()).apply(change.statement());
        }
        if (command instanceof CreateTable create) {
            create.run(scope);
        } else {
            Command.DropTable drop = (Command.DropTable) command;
            if (!drop.ifExists() || scope.find(drop.table()).isPresent()) {
                String table = scope.target(drop.table());
                if (table.equals(SystemTables.BRANCHES)) {
                    throw SqlErrors.refuse(
                            SqlErrors.BAD_STATEMENT, table + " is a system table, and cannot be dropped");
                }
                scope.transaction().changes().dropTable(table);
            }
        }
        return 0;
    }

    private Outcome query(Command.Query query, List<@Nullable Object> parameters) {
        boolean staged = transaction != null && transaction.hasChanges();
        Transaction reading = autoCommit ? begin() : transaction().retain();
        Scope scope = new Scope(store, reading, parameters);
        Runnable release = () -> {
            if (scope.isOpen()) {
                try (reading) {
                    scope.close();
                }
            }
        };
        boolean lazy = false;
        try {
            Plan plan = scope.plan(query.statement());
            if (query.explain()) {
                RelDataType type = SqlTypes.row(List.of(Column.required("plan", Type.STRING)));
                return new Outcome.Rows(
                        type,
                        plan.explain().lines().map(line -> new Object[] {line}).iterator(),
                        () -> {});
            }
            if (staged) {
                // Later statements of the transaction must not show in these rows.
                return new Outcome.Rows(plan.rowType(), scope.list(plan).iterator(), () -> {});
            }
            Outcome.Rows rows = new Outcome.Rows(plan.rowType(), scope.open(plan), release);
            lazy = true;
            return rows;
        } finally {
            if (!lazy) {
                release.run();
            }
        }
    }

    /** The schema of every table, the system's included, in name order. */
    public synchronized Map<String, Schema> schemas() {
        try (Transaction reading = transaction == null ? begin() : transaction.retain()) {
            Map<String, Schema> schemas = new TreeMap<>();
            reading.tableNames()
                    .forEach(name -> schemas.put(name, reading.table(name).schema()));
            schemas.putAll(SystemTables.SCHEMAS);
            return schemas;
        }
    }

    private Branch branch() {
        return store.branches().stream()
                .filter(branch -> branch.id().equals(branchId))
                .findFirst()
                .orElseThrow(() -> new InvalidInputException("the connection's branch has been deleted"));
    }

    private Transaction begin() {
        return new Transaction(store, Ref.version(version != null ? version : branch().head()), () -> branch().name());
    }

    private Transaction transaction() {
        if (transaction == null) {
            transaction = begin();
        }
        return transaction;
    }

    private void checkWritable() {
        if (isReadOnly()) {
            String reason = version != null
                    ? "it is fixed at version " + version
                    : openedReadOnly ? "it was opened with readOnly=true" : "setReadOnly(true) was called";
            throw SqlErrors.refuse(SqlErrors.READ_ONLY, "the connection is read-only, because " + reason);
        }
    }

    public synchronized boolean isReadOnly() {
        return readOnly || openedReadOnly || version != null;
    }

    /** A connection that was opened read-only stays so. */
    public synchronized void setReadOnly(boolean readOnly) {
        if (readOnly && transaction != null && transaction.hasChanges()) {
            throw SqlErrors.refuse(SqlErrors.IN_TRANSACTION, "the transaction has changes: commit or roll back first");
        }
        this.readOnly = readOnly;
    }

    public synchronized boolean autoCommit() {
        return autoCommit;
    }

    public synchronized void setAutoCommit(boolean autoCommit) {
        if (autoCommit) {
            commit();
        }
        this.autoCommit = autoCommit;
    }

    public synchronized void commit() {
        try {
            if (transaction != null) {
                transaction.commit();
            }
        } finally {
            rollback();
        }
    }

    public synchronized void rollback() {
        Transaction ending = transaction;
        transaction = null;
        if (ending != null) {
            try (ending) {
                ending.discard();
            }
        }
    }

    @Override
    public synchronized void close() {
        try (store) {
            rollback();
        }
    }
}
