package dev.cairn.jmh.engines;

import dev.cairn.codec.Key;
import dev.cairn.jmh.common.Found;
import dev.cairn.jmh.common.Tally;
import dev.cairn.table.Cursor;
import dev.cairn.table.Scan;
import dev.cairn.table.TableReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads through Cairn's public typed API. */
abstract class CairnReads implements Contender.Ordered {
    private final TableReader<? extends Found> orders;

    CairnReads(TableReader<? extends Found> orders) {
        this.orders = orders;
    }

    @Override
    public final @Nullable Found get(Object[] key) {
        return orders.get(orders.key(key)).orElse(null);
    }

    @Override
    public final void multiGet(Object[][] parts, @Nullable Found[] found) {
        List<Key> keys = new ArrayList<>(parts.length);
        for (Object[] key : parts) {
            keys.add(orders.key(key));
        }
        List<? extends Optional<? extends Found>> results = orders.multiGet(keys);
        for (int i = 0; i < parts.length; i++) {
            found[i] = results.get(i).orElse(null);
        }
    }

    @Override
    public final void scan(Object[] prefix, int limit, Tally tally) {
        tally.addAll(orders.scan(Scan.prefix(prefix).limit(limit)));
    }

    @Override
    public final void scanAll(Tally tally) {
        tally.addAll(orders.scan(Scan.all().byBucket()));
    }

    @Override
    public final void scanInOrder(Consumer<Found> action) {
        try (Cursor<? extends Found> cursor = orders.scan(Scan.all())) {
            cursor.forEachRemaining(action);
        }
    }
}
