package dev.cairn.examples;

import dev.cairn.Cairn;
import dev.cairn.codec.Row;
import dev.cairn.table.Change;
import dev.cairn.table.Ref;
import dev.cairn.table.Results;
import dev.cairn.table.Store;
import dev.cairn.table.View;

/**
 * Prints what has changed in a table since the last run. A tag keeps the place, and keeps that version from cleanup. It
 * moves only after the changes are out, so a crash repeats some and loses none.
 */
public final class ChangeConsumer {
    private ChangeConsumer() {}

    public static void main(String[] args) {
        if (args.length != 2) {
            System.err.println("usage: ChangeConsumer STORE TABLE");
            System.exit(2);
        }
        String table = args[1];
        String tag = "consumed-" + table;
        try (Store store = Cairn.store(args[0])) {
            // Version 0 is empty, so the first run gets every row as an insert.
            long last = store.tags().getOrDefault(tag, 0L);
            try (View from = store.view(Ref.version(last));
                    View to = store.view(Ref.MAIN);
                    Results<Change<Row>> changes = to.diff(from, table).changes()) {
                changes.forEachRemaining(ChangeConsumer::print);
                long reached = to.version().number();
                store.editRefs(refs -> {
                    if (last != 0) {
                        refs.deleteTag(tag);
                    }
                    refs.createTag(tag, Ref.version(reached));
                });
            }
        }
    }

    private static void print(Change<Row> change) {
        System.out.println(
                switch (change.kind()) {
                    case INSERT -> "insert " + change.after().orElseThrow();
                    case UPDATE ->
                        "update " + change.before().orElseThrow() + " to "
                                + change.after().orElseThrow();
                    case DELETE -> "delete " + change.before().orElseThrow();
                });
    }
}
