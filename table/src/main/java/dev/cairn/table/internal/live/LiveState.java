package dev.cairn.table.internal.live;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.InvalidInputException;
import dev.cairn.kv.internal.rocks.RocksPin;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.StampIndex;
import dev.cairn.table.internal.read.StoreContext;
import dev.cairn.table.internal.read.TableState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a writer serves at one moment: the version that it last saw, and its shards' tables. Immutable. */
final class LiveState {
    final Version version;
    final Catalog catalog;
    final NavigableMap<Integer, LocalShard> numbered;
    final List<LocalShard> shards;
    private final Map<Integer, TableState> tables = new HashMap<>();

    /** The shards must have the version's tables. */
    LiveState(
            StoreContext context,
            Version version,
            NavigableMap<Integer, LocalShard> numbered,
            @Nullable RowCache cache) {
        this.version = version;
        this.catalog = context.catalog(version.getTablesList());
        this.numbered = numbered;
        this.shards = List.copyOf(numbered.values());
        LongUnaryOperator versions = context.versions(version.getStamps());
        // Side files are read now: the claim keeps only the version that it last committed, which may not be this one.
        StampIndex.preload(versions);
        for (TableDef table : catalog.tables()) {
            tables.put(
                    table.id(),
                    new TableState(
                            table,
                            shards.stream()
                                    .map(shard -> new TableState.Shard(
                                            shard.buckets,
                                            cache == null
                                                    ? shard.db.reader(table.id())
                                                    : cache.over(shard, table.id())))
                                    .toList(),
                            context::epochSecond,
                            versions,
                            TableState.LIVE));
        }
    }

    TableState state(TableDef table) {
        TableState state = tables.get(table.id());
        return state != null
                ? state
                : requireNonNull(tables.get(catalog.current(table).id()));
    }

    /** The table as some pins, one for each shard, show it. */
    TableState pinned(TableDef table, List<RocksPin> pins, LongSupplier now) {
        TableState live = state(table);
        return new TableState(
                live.table(),
                IntStream.range(0, pins.size())
                        .mapToObj(i -> new TableState.Shard(
                                shards.get(i).buckets, pins.get(i).reader(table.id())))
                        .toList(),
                now,
                live.versions(),
                TableState.LIVE);
    }

    LocalShard shard(int number) {
        LocalShard shard = numbered.get(number);
        if (shard == null) {
            throw new InvalidInputException("this writer has shards " + numbered.keySet() + ", and not " + number);
        }
        return shard;
    }
}
