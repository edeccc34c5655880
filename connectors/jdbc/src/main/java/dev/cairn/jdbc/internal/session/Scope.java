package dev.cairn.jdbc.internal.session;

import dev.cairn.jdbc.internal.query.DiffRelation;
import dev.cairn.jdbc.internal.query.Plan;
import dev.cairn.jdbc.internal.query.Relation;
import dev.cairn.jdbc.internal.query.StoredRelation;
import dev.cairn.jdbc.internal.query.SystemTables;
import dev.cairn.table.Branch;
import dev.cairn.table.Results;
import dev.cairn.table.Store;
import dev.cairn.table.View;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.calcite.sql.SqlDynamicParam;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlLiteral;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.util.SqlBasicVisitor;
import org.jspecify.annotations.Nullable;

/** What one statement sees: its tables by name, and its parameters. It holds open whatever the statement reads. */
final class Scope implements AutoCloseable {

    private final Store store;
    private final Transaction transaction;
    private final Supplier<String> branch;
    private final List<@Nullable Object> parameters;
    /** By reference, so that a statement resolves each name once. */
    private final Map<String, View> views = new HashMap<>();

    private final List<Runnable> releases = new ArrayList<>();
    private @Nullable List<Branch> branches;
    private boolean open = true;

    Scope(Store store, Transaction transaction, Supplier<String> branch, List<@Nullable Object> parameters) {
        this.branch = branch;
        this.store = store;
        this.transaction = transaction;
        this.parameters = parameters;
    }

    /** The name that is spelled exactly so, or else the only one that differs in case alone. */
    static Optional<String> match(String name, Collection<String> names) {
        if (names.contains(name)) {
            return Optional.of(name);
        }
        List<String> similar = names.stream().filter(name::equalsIgnoreCase).toList();
        return similar.size() == 1 ? Optional.of(similar.get(0)) : Optional.empty();
    }

    Transaction transaction() {
        return transaction;
    }

    @Nullable
    Object parameter(SqlDynamicParam parameter) {
        return parameters.get(parameter.getIndex());
    }

    List<Branch> branches() {
        if (branches == null) {
            branches = store.branches();
        }
        return branches;
    }

    Optional<String> find(String table) {
        Set<String> names = new HashSet<>(transaction.tableNames());
        names.addAll(SystemTables.SCHEMAS.keySet());
        return match(table, names);
    }

    /** The table that a statement changes. */
    String target(String table) {
        String name = find(table)
                .orElseThrow(() -> SqlErrors.refuse(
                        SqlErrors.BAD_STATEMENT,
                        table.contains("@")
                                ? "'" + table + "' is history, which cannot be changed"
                                : "there is no table '" + table + "'"));
        if (SystemTables.SCHEMAS.containsKey(name) && !name.equals(SystemTables.BRANCHES)) {
            throw SqlErrors.refuse(SqlErrors.BAD_STATEMENT, name + " is a system table, and cannot be changed");
        }
        return name;
    }

    Plan plan(SqlNode query) {
        return plan(query, Map.of());
    }

    /** Plans a query that may also read some tables which have no name in the store. */
    Plan plan(SqlNode query, Map<String, Supplier<Relation>> extra) {
        SqlNode bound = Literals.bind(query, parameters);
        Set<String> mentioned = new HashSet<>();
        bound.accept(new SqlBasicVisitor<Void>() {
            @Override
            public @Nullable Void visit(SqlIdentifier identifier) {
                mentioned.addAll(identifier.names);
                return null;
            }
        });
        // Any identifier might name a table. Only those that do are opened.
        Map<String, Supplier<Relation>> tables = new HashMap<>();
        for (String identifier : mentioned) {
            Optional<String> name = find(identifier);
            if (name.isPresent()) {
                tables.put(name.get(), () -> current(name.get(), mentioned));
            } else if (identifier.contains("@")) {
                tables.put(identifier, () -> history(identifier, mentioned));
            }
        }
        tables.putAll(extra);
        return Plan.of(bound, tables);
    }

    private Relation current(String name, Set<String> mentioned) {
        return switch (name) {
            case SystemTables.BRANCHES -> SystemTables.branches(branches());
            case SystemTables.TAGS -> SystemTables.tags(store.tags());
            case SystemTables.VERSIONS -> SystemTables.versions(store.versions().toList());
            default -> StoredRelation.of(transaction.table(name), mentioned);
        };
    }

    /** Resolves {@code table@ref} and {@code table@from..to}. */
    private Relation history(String name, Set<String> mentioned) {
        int at = name.lastIndexOf('@');
        String table = name.substring(0, at);
        String[] refs = name.substring(at + 1).split("\\.\\.", 2);
        View to = view(refs[refs.length - 1]);
        if (refs.length == 1) {
            return StoredRelation.of(to.table(match(table, to.tableNames()).orElse(table)), mentioned);
        }
        View from = view(refs[0]);
        String spelled = match(table, to.tableNames())
                .or(() -> match(table, from.tableNames()))
                .orElse(table);
        return DiffRelation.of(to.diff(from, spelled));
    }

    private View view(String ref) {
        return views.computeIfAbsent(ref, unused -> {
            View view = store.view(Session.ref(ref, branch.get()));
            releases.add(view::close);
            return view;
        });
    }

    /** Starts a plan, which runs until this is closed. */
    Iterator<Object[]> open(Plan plan) {
        Results<Object[]> rows = plan.open();
        releases.add(0, rows::close);
        return rows;
    }

    List<Object[]> list(Plan plan) {
        return plan.open().toList();
    }

    /** The value of an expression that names no column. Constants skip the planner, and so keep their nanoseconds. */
    @Nullable
    Object evaluate(SqlNode expression) {
        if (expression instanceof SqlDynamicParam parameter) {
            return parameter(parameter);
        }
        if (Literals.isPlain(expression)) {
            return Literals.value((SqlLiteral) expression);
        }
        return list(plan(Command.select(List.of(expression), null, null))).get(0)[0];
    }

    boolean isOpen() {
        return open;
    }

    @Override
    public void close() {
        open = false;
        releases.forEach(Runnable::run);
        releases.clear();
    }
}
