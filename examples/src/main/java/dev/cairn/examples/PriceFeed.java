package dev.cairn.examples;

import static dev.cairn.codec.PrimaryKey.primaryKey;

import dev.cairn.Cairn;
import dev.cairn.codec.Decimal;
import dev.cairn.codec.Schema;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.ReaderOptions;
import dev.cairn.table.StagedTable;
import dev.cairn.table.Store;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import dev.cairn.table.Validator;
import dev.cairn.table.View;
import dev.cairn.table.WriteMode;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * Publishes price lists, each as one version, while a reader follows them. The two share nothing but the store, and
 * would usually be separate processes.
 */
public final class PriceFeed {
    record Price(
            String sku, @Decimal(precision = 8, scale = 2) BigDecimal amount) {}

    private static final List<Map<String, String>> LISTS = List.of(
            Map.of("tea", "3.20", "coffee", "4.50", "cocoa", "3.90"),
            Map.of("tea", "0.01"), // A list that was cut short.
            Map.of("tea", "3.40", "coffee", "4.50", "mate", "5.10"));

    private PriceFeed() {}

    public static void main(String[] args) throws InterruptedException {
        if (args.length != 1) {
            System.err.println("usage: PriceFeed STORE");
            System.exit(2);
        }
        try (Store store = Cairn.createStore(args[0], StoreOptions.defaults());
                GlobalReader reader =
                        Cairn.follow(args[0], ReaderOptions.defaults().pollEvery(Duration.ofMillis(50)))) {
            for (Map<String, String> list : LISTS) {
                try {
                    if (!reader.awaitVersion(publish(store, list), Duration.ofMinutes(1))) {
                        throw new IllegalStateException("the reader is behind: " + reader.status());
                    }
                } catch (InvalidInputException e) {
                    System.out.println("refused: " + e.getMessage());
                }
                serve(reader);
            }
        }
    }

    /** Replaces the whole table, or changes nothing. */
    private static long publish(Store store, Map<String, String> list) {
        try (ChangeSet changes = store.begin(CommitOptions.defaults().producer("price-feed"))) {
            changes.createTable("prices", Schema.of(Price.class, primaryKey("sku")), TableOptions.defaults());
            StagedTable<Price> prices = changes.stage("prices", Price.class, WriteMode.REPLACE);
            list.forEach((sku, amount) -> prices.put(new Price(sku, new BigDecimal(amount))));
            changes.validate(Validator.maxRowCountChange("prices", 50));
            return changes.commit().version();
        }
    }

    /** One request. All of its reads see one version, whatever is published meanwhile. */
    private static void serve(GlobalReader reader) {
        try (View view = reader.view()) {
            TableReader<Price> prices = view.table("prices", Price.class);
            BigDecimal tea = prices.get(prices.key("tea")).orElseThrow().amount();
            System.out.println("version " + view.version().number() + ": tea costs " + tea);
        }
    }
}
