package dev.cairn.jdbc.internal.session;

import dev.cairn.codec.Column;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.errors.CairnException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.jdbc.internal.query.Plan;
import dev.cairn.jdbc.internal.query.SqlTypes;
import dev.cairn.jdbc.internal.query.SystemTables;
import dev.cairn.table.Branch;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.CommitResult;
import dev.cairn.table.Ref;
import dev.cairn.table.Store;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.calcite.rel.type.RelDataType;
import org.jspecify.annotations.Nullable;

/** A connection's place in a store, and its transaction. Calls take turns. */
public final class Session implements AutoCloseable {
    private final Store store;
    private final CommitOptions commits;

    /** The id, since the branch may be renamed. */
    private final String branchId;

    private final @Nullable Long version;

    /** Why it is read-only for good, if it is. */
    private final @Nullable String refusal;

    private boolean readOnly;
    private boolean autoCommit = true;

    /** Whether BEGIN has suspended auto-commit until the transaction ends. */
    private boolean begun;

    private @Nullable Transaction transaction;

    private Session(Store store, CommitOptions commits, @Nullable Ref version, @Nullable String refusal) {
        this.store = store;
        this.commits = commits;
        String branch = commits.branch().orElse("main");
        this.branchId = store.branches().stream()
                .filter(each -> each.name().equals(branch))
                .findFirst()
                .orElseThrow(() -> new InvalidInputException("there is no branch '" + branch + "'"))
                .id();
        this.version = version == null ? null : store.version(version).number();
        this.refusal = version == null ? refusal : "it is fixed at version " + this.version;
    }

    /**
     * Takes over the store, even if it fails.
     *
     * @param commits the branch, and what its commits record
     * @param version a version to stay at, which makes it read-only
     * @param refusal why it is read-only, if it is
     */
    public static Session open(Store store, CommitOptions commits, @Nullable Ref version, @Nullable String refusal) {
        try {
            return new Session(store, commits, version, refusal);
        } catch (RuntimeException e) {
            store.close();
            throw e;
        }
    }

    /** A version number, an ISO instant in the line of {@code branch}, or else a tag or branch. */
    public static Ref ref(String text, String branch) {
        if (text.matches("[0-9]{1,18}")) {
            return Ref.version(Long.parseLong(text));
        }
        try {
            return Ref.asOf(branch, OffsetDateTime.parse(text).toInstant());
        } catch (DateTimeParseException e) {
            return Ref.name(text);
        }
    }

    public static boolean createsTable(String sql) {
        return new Tokens(sql).at("CREATE", "TABLE");
    }

    /** Whether a statement starts as one that gives no rows. */
    public static boolean isChange(String sql) {
        return Stream.of("INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "BEGIN", "START", "COMMIT", "ROLLBACK")
                .anyMatch(new Tokens(sql)::at);
    }

    /** A query's row type, found without running it. Empty for a change, or if it needs the parameters' values. */
    public synchronized Optional<RelDataType> describe(String sql) {
        if (!(Command.parse(sql) instanceof Command.Query query)) {
            return Optional.empty();
        }
        try (Transaction reading = transaction == null ? begin() : transaction.retain();
                Scope scope = scope(reading, Collections.nCopies(query.parameterCount(), null))) {
            return Optional.of(
                    query.explain() ? planType() : scope.plan(query.statement()).rowType());
        } catch (RuntimeException e) {
            if (query.parameterCount() == 0 || e instanceof CairnException) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private static RelDataType planType() {
        return SqlTypes.row(List.of(Column.required("plan", Type.STRING)));
    }

    public synchronized Outcome execute(String sql, List<@Nullable Object> parameters) {
        Command command = Command.parse(sql);
        if (command.parameterCount() > parameters.size()) {
            throw SqlErrors.refuse(SqlErrors.UNSET_PARAMETER, "parameter " + (parameters.size() + 1) + " is not set");
        }
        if (command instanceof Command.Query query) {
            return query(query, parameters);
        }
        if (command instanceof Command.Control control) {
            return control(control);
        }
        checkWritable();
        boolean alone = !inTransaction();
        try (Scope scope = scope(transaction(), parameters)) {
            long rows = change(command, scope);
            boolean onBranches =
                    command instanceof Command.Change change && change.table().equalsIgnoreCase(SystemTables.BRANCHES);
            CommitResult result = alone ? commit() : null;
            return new Outcome.Count(rows, onBranches ? null : result);
        } finally {
            if (alone || (transaction != null && transaction.isBroken())) {
                rollback();
            }
        }
    }

    private Outcome control(Command.Control control) {
        if (control == Command.Control.BEGIN) {
            if (begun) {
                throw SqlErrors.refuse(SqlErrors.IN_TRANSACTION, "a transaction is open already");
            }
            begun = true;
        } else if (control == Command.Control.ROLLBACK) {
            rollback();
        }
        return new Outcome.Control(control == Command.Control.COMMIT ? commit() : null);
    }

    private Scope scope(Transaction reading, List<@Nullable Object> parameters) {
        return new Scope(store, reading, () -> branch().name(), parameters);
    }

    /** Whether a change now would wait for a commit. */
    public synchronized boolean inTransaction() {
        return begun || !autoCommit;
    }

    private long change(Command command, Scope scope) {
        if (command instanceof Command.Change change) {
            String table = scope.target(change.table());
            if (!table.equals(SystemTables.BRANCHES)) {
                return new TableChanges(scope, table).apply(change.statement());
            }
            if (inTransaction()) {
                throw SqlErrors.refuse(
                        SqlErrors.IN_TRANSACTION,
                        "a change to " + table + " cannot be rolled back, so it needs auto-commit");
            }
            return new BranchChanges(scope, store, branch(), commits.takeOver()).apply(change.statement());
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
        Transaction reading = inTransaction() ? transaction().retain() : begin();
        Scope scope = scope(reading, parameters);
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
                return new Outcome.Rows(
                        planType(),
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
        long base = version != null ? version : commits.expect().orElseGet(() -> branch().head());
        return new Transaction(store, Ref.version(base), () -> commits.branch(branch().name()));
    }

    private Transaction transaction() {
        if (transaction == null) {
            transaction = begin();
        }
        return transaction;
    }

    private void checkWritable() {
        if (isReadOnly()) {
            String reason = refusal != null ? refusal : "setReadOnly(true) was called";
            throw SqlErrors.refuse(SqlErrors.READ_ONLY, "the connection is read-only, because " + reason);
        }
    }

    public synchronized boolean isReadOnly() {
        return readOnly || refusal != null;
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
        if (autoCommit && !this.autoCommit) {
            commit();
        }
        this.autoCommit = autoCommit;
    }

    /** Null if the transaction has read and written nothing. */
    public synchronized @Nullable CommitResult commit() {
        try {
            return transaction == null ? null : transaction.commit();
        } finally {
            rollback();
        }
    }

    public synchronized void rollback() {
        Transaction ending = transaction;
        transaction = null;
        begun = false;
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
