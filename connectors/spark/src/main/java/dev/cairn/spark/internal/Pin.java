package dev.cairn.spark.internal;

import dev.cairn.Cairn;
import dev.cairn.table.Filter;
import dev.cairn.table.ScanPlan;
import dev.cairn.table.Store;
import dev.cairn.table.View;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The version that a DataFrame reads, or the two of its diff, leased on the driver. Spark never says that a plan will not run
 * again, so, as with Spark's own shuffle files, the lease ends when this is unreachable or the application ends.
 */
final class Pin {
    private static final Cleaner CLEANER = Cleaner.create();

    /** The open stores of each running application. */
    private static final Map<SparkContext, Set<Store>> OPEN = new ConcurrentHashMap<>();

    private final String table;
    private final View view;
    private final @Nullable View from;
    private final Shape shape;
    private final String description;

    private Pin(Store store, Options options) {
        this.table = options.table();
        this.view = store.view(options.ref());
        this.from = options.diffFrom().map(store::view).orElse(null);
        this.shape = from == null
                ? new Shape(view.table(table).schema(), false)
                : new Shape(view.diff(from, table).schema(), true);
        this.description = table
                + (from == null ? " at" : " from version " + from.version().number() + " to") + " version "
                + view.version().number();
    }

    static Pin open(Options options) {
        Set<Store> open = OPEN.computeIfAbsent(SparkSession.active().sparkContext(), Pin::watch);
        Store store = Cairn.store(options.location());
        try {
            Pin pin = new Pin(store, options);
            open.add(store);
            CLEANER.register(pin, () -> close(open, store));
            return pin;
        } catch (RuntimeException e) {
            store.close();
            throw e;
        }
    }

    private static Set<Store> watch(SparkContext application) {
        Set<Store> open = ConcurrentHashMap.newKeySet();
        application.addSparkListener(new SparkListener() {
            @Override
            public void onApplicationEnd(SparkListenerApplicationEnd end) {
                OPEN.remove(application);
                open.forEach(store -> close(open, store));
            }
        });
        return open;
    }

    private static void close(Set<Store> open, Store store) {
        if (open.remove(store)) {
            store.close();
        }
    }

    Shape shape() {
        return shape;
    }

    /** A plan of rows or of changes, as the shape says. Filters narrow only the former. */
    ScanPlan<?> plan(List<String> columns, List<Filter> filters) {
        try {
            return from == null ? view.planScan(table, columns, filters) : view.planDiff(from, table, columns);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public String toString() {
        return description;
    }
}
