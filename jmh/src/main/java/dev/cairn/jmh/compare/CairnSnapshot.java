package dev.cairn.jmh.compare;

import dev.cairn.Cairn;
import dev.cairn.codec.Key;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Summary;
import dev.cairn.jmh.common.Tally;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.Scan;
import dev.cairn.table.Store;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A compacted version, read by a global reader through the public API with default options. */
final class CairnSnapshot implements Contender {
    private final GlobalReader reader;
    private final TableReader<Summary> orders;

    CairnSnapshot(Path directory, int rows) {
        try (Store store = Cairn.createStore(directory.toString(), StoreOptions.defaults())) {
            Orders.load(store, rows, TableOptions.defaults());
            store.compact(CommitOptions.defaults());
        }
        reader = Cairn.read(directory.toString());
        orders = reader.table(Orders.TABLE, Summary.class);
    }

    @Override
    public @Nullable Summary get(int tenant, long id) {
        return orders.get(orders.key(tenant, id)).orElse(null);
    }

    @Override
    public void multiGet(int[] rows, @Nullable Summary[] found) {
        List<Key> keys = new ArrayList<>(rows.length);
        for (int row : rows) {
            keys.add(Orders.key(orders, row));
        }
        List<Optional<Summary>> results = orders.multiGet(keys);
        for (int i = 0; i < rows.length; i++) {
            found[i] = results.get(i).orElse(null);
        }
    }

    @Override
    public void scan(int tenant, int limit, Tally tally) {
        tally.addAll(orders.scan(Scan.prefix(tenant).limit(limit)));
    }

    @Override
    public void scanAll(Tally tally) {
        tally.addAll(orders.scan(Scan.all().byBucket()));
    }

    @Override
    public void close() {
        reader.close();
    }
}
