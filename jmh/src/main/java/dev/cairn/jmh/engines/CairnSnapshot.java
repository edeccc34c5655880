package dev.cairn.jmh.engines;

import dev.cairn.Cairn;
import dev.cairn.codec.Row;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Variant;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.StagedTable;
import dev.cairn.table.Store;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.WriteMode;
import java.nio.file.Path;
import java.util.List;

/** A store's newest version, read by a global reader with default options. */
public final class CairnSnapshot extends CairnReads {
    private final GlobalReader reader;

    public CairnSnapshot(Path store, Variant variant) {
        this(Cairn.read(store.toString()), variant);
    }

    private CairnSnapshot(GlobalReader reader, Variant variant) {
        super(variant.read(reader));
        this.reader = reader;
    }

    /** Creates a store with one compacted version of so many rows, and returns its directory. */
    public static Path create(Path directory, Variant variant, int rows) {
        try (Store store = Cairn.createStore(directory.toString(), StoreOptions.defaults())) {
            try (ChangeSet changes = store.begin()) {
                changes.createTable(Orders.TABLE, variant.schema(), variant.options());
                StagedTable<Row> orders = changes.stage(Orders.TABLE, WriteMode.REPLACE);
                List<String> names = variant.schema().names();
                for (int row = 0; row < rows; row++) {
                    orders.put(variant.row(names, Orders.row(row, 0)));
                }
                changes.commit();
            }
            store.compact(CommitOptions.defaults());
        }
        return directory;
    }

    @Override
    public void close() {
        reader.close();
    }
}
