package dev.cairn.cli;

import dev.cairn.cli.files.Names;
import dev.cairn.codec.Row;
import dev.cairn.table.Branch;
import dev.cairn.table.Store;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands on branches. */
@Command(
        description = "Create, list, rename and delete branches.",
        footer = {"  cairn branch create data trial --at 3", "  cairn branch list data"},
        subcommands = {
            BranchCommands.Create.class,
            BranchCommands.ListAll.class,
            BranchCommands.Rename.class,
            BranchCommands.Delete.class
        })
final class BranchCommands {
    private static Row row(Branch branch) {
        return Row.of(
                "name", branch.name(), "version", branch.head(), "frozen", branch.frozen(), "hidden", branch.hidden());
    }

    private static Row find(Store store, String name) {
        List<Branch> branches = store.branches();
        return row(branches.stream()
                .filter(branch -> branch.name().equals(name))
                .findFirst()
                .orElseThrow(() -> Names.unknown(
                        "branch", name, branches.stream().map(Branch::name).toList())));
    }

    abstract static class Named extends StoreAction {
        @Parameters(index = "1", paramLabel = "NAME", description = "The branch's name.")
        String name = "";
    }

    @Command(name = "create", description = "Create a branch. It copies no data.")
    static final class Create extends Named {
        @Mixin
        private AtFlag at = new AtFlag();

        @Option(names = "--hidden", description = "Leave it out of lists.")
        private boolean hidden;

        @Override
        int run(Store store) {
            store.editRefs(refs -> {
                refs.createBranch(name, at.ref());
                refs.setHidden(name, hidden);
            });
            return done(find(store, name));
        }
    }

    @Command(name = "list", description = "List the branches.")
    static final class ListAll extends StoreAction {
        @Option(names = "--all", description = "Hidden ones too.")
        private boolean all;

        @Override
        int run(Store store) {
            terminal()
                    .print(
                            List.of("name", "version", "frozen", "hidden"),
                            store.branches().stream()
                                    .filter(branch -> all || !branch.hidden())
                                    .map(BranchCommands::row)
                                    .iterator());
            return Exit.DONE;
        }
    }

    @Command(name = "rename", description = "Rename a branch.", footer = "  cairn branch rename data trial march")
    static final class Rename extends Named {
        @Parameters(index = "2", paramLabel = "NEW_NAME", description = "Its new name.")
        private String newName = "";

        @Override
        int run(Store store) {
            store.editRefs(refs -> refs.renameBranch(name, newName));
            return done(find(store, newName));
        }
    }

    @Command(name = "delete", description = "Delete a branch.", footer = "  cairn branch delete data trial")
    static final class Delete extends Named {
        @Option(names = "--take-over", description = "Fence the branch's writers.")
        private boolean takeOver;

        @Override
        int run(Store store) {
            Row deleted = find(store, name);
            store.editRefs(refs -> {
                if (takeOver) {
                    refs.takeOver();
                }
                refs.deleteBranch(name);
            });
            return done(deleted);
        }
    }

    abstract static class SetFrozen extends StoreAction {
        @Option(names = "--branch", paramLabel = "NAME", description = "The branch; main by default.")
        private String branch = "main";

        final int set(Store store, boolean frozen) {
            store.editRefs(refs -> refs.setFrozen(branch, frozen));
            return done(find(store, branch));
        }
    }

    @Command(description = "Refuse commits to a branch.", footer = "  cairn freeze data")
    static final class Freeze extends SetFrozen {
        @Override
        int run(Store store) {
            return set(store, true);
        }
    }

    @Command(description = "Allow commits to a branch again.", footer = "  cairn unfreeze data")
    static final class Unfreeze extends SetFrozen {
        @Override
        int run(Store store) {
            return set(store, false);
        }
    }
}
