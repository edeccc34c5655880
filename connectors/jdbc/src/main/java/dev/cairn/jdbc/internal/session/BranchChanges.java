package dev.cairn.jdbc.internal.session;

import static java.util.Objects.requireNonNull;

import dev.cairn.codec.Row;
import dev.cairn.errors.ConflictException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.jdbc.internal.query.Relation;
import dev.cairn.jdbc.internal.query.SystemTables;
import dev.cairn.table.Branch;
import dev.cairn.table.Ref;
import dev.cairn.table.RefEditor;
import dev.cairn.table.Store;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;

/** Applies a statement on {@code cairn_branches} in one edit of the store's branches. */
final class BranchChanges extends Changes<Branch> {
    private final Store store;
    private final Branch own;
    private final boolean takeOver;

    BranchChanges(Scope scope, Store store, Branch own, boolean takeOver) {
        super(scope, SystemTables.BRANCHES, requireNonNull(SystemTables.SCHEMAS.get(SystemTables.BRANCHES)));
        this.store = store;
        this.own = own;
        this.takeOver = takeOver;
    }

    @Override
    Relation relation(Set<String> lineage) {
        return SystemTables.branches(scope.branches());
    }

    @Override
    String identityColumn() {
        return "id";
    }

    @Override
    Branch identity(Object id) {
        return scope.branches().stream()
                .filter(branch -> branch.id().equals(id))
                .findFirst()
                .orElseThrow();
    }

    @Override
    void insert(List<Row> rows) {
        edit(refs -> {
            for (Row row : rows) {
                String name = (String) requireNonNull(Assignment.convert(
                        schema.column("name").orElseThrow(), has(row, "name") ? row.get("name") : null));
                Ref head = Ref.version(has(row, "head_version") ? row.getLong("head_version") : own.head());
                checkFree(refs, "name", name, Branch::name);
                if (has(row, "id")) {
                    String id = requireNonNull(row.getString("id"));
                    checkFree(refs, "id", id, Branch::id);
                    refs.createBranch(id, name, head);
                } else {
                    refs.createBranch(name, head);
                }
                if (has(row, "hidden")) {
                    refs.setHidden(name, row.getBoolean("hidden"));
                }
            }
        });
    }

    @Override
    void update(Map<Branch, Row> changes) {
        edit(refs -> {
            Map<String, String> renames = new LinkedHashMap<>();
            changes.forEach((branch, row) -> {
                checkUnchanged(refs, branch, has(row, "head_version"));
                if (has(row, "hidden")) {
                    refs.setHidden(branch.name(), row.getBoolean("hidden"));
                }
                if (has(row, "head_version") && row.getLong("head_version") != branch.head()) {
                    refs.moveBranch(branch.name(), Ref.version(row.getLong("head_version")));
                }
                if (has(row, "name") && !branch.name().equals(row.get("name"))) {
                    // By way of a name that nobody has, so that branches can trade names.
                    String interim = "renaming-" + UUID.randomUUID();
                    refs.renameBranch(branch.name(), interim);
                    renames.put(interim, requireNonNull(row.getString("name")));
                }
            });
            renames.forEach((interim, name) -> {
                checkFree(refs, "name", name, Branch::name);
                refs.renameBranch(interim, name);
            });
        });
    }

    @Override
    void delete(Set<Branch> branches) {
        edit(refs -> {
            for (Branch branch : branches) {
                if (branch.id().equals(own.id()) && !branch.name().equals("main")) {
                    throw new InvalidInputException(
                            "branch '" + branch.name() + "' is the connection's own, and cannot be deleted");
                }
                checkUnchanged(refs, branch, true);
                refs.deleteBranch(branch.name());
            }
        });
    }

    private void edit(Consumer<RefEditor> edits) {
        store.editRefs(refs -> {
            if (takeOver) {
                refs.takeOver();
            }
            edits.accept(refs);
        });
    }

    private static boolean has(Row row, String column) {
        return row.names().contains(column);
    }

    private static void checkFree(RefEditor refs, String column, String value, Function<Branch, String> of) {
        if (refs.branches().stream().map(of).anyMatch(value::equals)) {
            throw SqlErrors.refuse(
                    SqlErrors.DUPLICATE_KEY, "there is a branch with " + column + " '" + value + "' already");
        }
    }

    /** The statement chose its rows before this edit began. */
    private static void checkUnchanged(RefEditor refs, Branch read, boolean headToo) {
        if (refs.branches().stream()
                .noneMatch(now -> now.id().equals(read.id())
                        && now.name().equals(read.name())
                        && now.hidden() == read.hidden()
                        && (!headToo || now.head() == read.head()))) {
            throw new ConflictException("branch '" + read.name() + "' changed while the statement ran");
        }
    }
}
