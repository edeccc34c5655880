package dev.cairn.cli;

import dev.cairn.cli.files.Names;
import dev.cairn.codec.Row;
import dev.cairn.table.Store;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The subcommands on tags. */
@Command(
        description = "Create, list and delete tags.",
        footer = {"  cairn tag create data audited --at 3", "  cairn tag list data"},
        subcommands = {TagCommands.Create.class, TagCommands.ListAll.class, TagCommands.Delete.class})
final class TagCommands {
    abstract static class Named extends StoreAction {
        @Parameters(index = "1", paramLabel = "NAME", description = "The tag's name.")
        String name = "";

        final Row find(Store store) {
            Map<String, Long> tags = store.tags();
            if (!tags.containsKey(name)) {
                throw Names.unknown("tag", name, tags.keySet());
            }
            return Row.of("name", name, "version", tags.get(name));
        }
    }

    @Command(name = "create", description = "Name a version, which keeps it from cleanup.")
    static final class Create extends Named {
        @Mixin
        private AtFlag at = new AtFlag();

        @Override
        int run(Store store) {
            store.editRefs(refs -> refs.createTag(name, at.ref()));
            return done(find(store));
        }
    }

    @Command(name = "list", description = "List the tags.")
    static final class ListAll extends StoreAction {
        @Override
        int run(Store store) {
            terminal()
                    .print(
                            List.of("name", "version"),
                            store.tags().entrySet().stream(),
                            tag -> List.of(tag.getKey(), tag.getValue()));
            return Exit.DONE;
        }
    }

    @Command(name = "delete", description = "Delete a tag.", footer = "  cairn tag delete data audited")
    static final class Delete extends Named {
        @Override
        int run(Store store) {
            Row deleted = find(store);
            store.editRefs(refs -> refs.deleteTag(name));
            return done(deleted);
        }
    }
}
