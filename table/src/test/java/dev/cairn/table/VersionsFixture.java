package dev.cairn.table;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cairn.Cairn;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A store of two shards with a table of stock, in which version 1 holds keys 1 to 3. Its clock moves only when told. */
abstract class VersionsFixture {
    record Stock(int sku, int units, @Nullable String note) {}

    static final String STOCK = "stock";
    static final Schema SCHEMA = Schema.of(Stock.class, primaryKey("sku"));
    static final CommitOptions MAIN = CommitOptions.defaults();
    static final List<Stock> FIRST = List.of(stock(1, 10), stock(2, 20), stock(3, 30));

    @TempDir
    Path directory;

    @TempDir
    Path temporary;

    volatile Instant now = Instant.parse("2100-01-01T00:00:00Z");
    Store store;

    @BeforeEach
    void createStore() {
        store = Cairn.createStore(location(), options());
        try (ChangeSet changes = store.begin()) {
            changes.createTable(STOCK, SCHEMA, TableOptions.defaults().lineage(true));
            FIRST.forEach(changes.stage(STOCK, Stock.class, WriteMode.APPEND)::put);
            changes.commit();
        }
    }

    @AfterEach
    void verifyAndClose() {
        try (Store closing = store) {
            assertThat(closing.verify().problems()).isEmpty();
        }
    }

    String location() {
        return directory.toString();
    }

    StoreOptions options() {
        InstantSource time = () -> now;
        return StoreOptions.defaults()
                .buckets(4)
                .shards(2)
                .temporaryDirectory(temporary)
                .clock(time.withZone(ZoneOffset.UTC));
    }

    StoreWriter writer() {
        return Cairn.open(location(), WriterOptions.defaults().store(options()));
    }

    static Stock stock(int sku, int units) {
        return new Stock(sku, units, null);
    }

    static CommitOptions on(String branch) {
        return MAIN.branch(branch);
    }

    CommitResult commit(CommitOptions options, Consumer<ChangeSet> fill) {
        try (ChangeSet changes = store.begin(options)) {
            fill.accept(changes);
            return changes.commit();
        }
    }

    CommitResult load(WriteMode mode, List<Stock> rows) {
        return commit(MAIN, changes -> rows.forEach(changes.stage(STOCK, Stock.class, mode)::put));
    }

    CommitResult edit(String branch, Consumer<StagedTable<Stock>> edits) {
        return commit(on(branch), changes -> edits.accept(changes.stage(STOCK, Stock.class, WriteMode.MERGE)));
    }

    long put(String branch, Stock... rows) {
        return edit(branch, table -> List.of(rows).forEach(table::put)).version();
    }

    long putRow(String branch, String table, Row row) {
        return commit(
                        on(branch),
                        changes -> changes.stage(table, WriteMode.MERGE).put(row))
                .version();
    }

    long delete(String branch, int sku) {
        return edit(branch, table -> table.delete(table.key(sku))).version();
    }

    long alter(String branch, SchemaChange... schemaChanges) {
        return commit(on(branch), changes -> changes.alterTable(STOCK, schemaChanges))
                .version();
    }

    long create(String branch, String table, TableOptions options) {
        return commit(on(branch), changes -> changes.createTable(table, SCHEMA, options))
                .version();
    }

    long head() {
        return store.version(Ref.MAIN).number();
    }

    <T> T read(Ref ref, Function<View, T> reading) {
        try (View view = store.view(ref)) {
            return reading.apply(view);
        }
    }

    List<Stock> rows(Ref ref) {
        return read(ref, view -> view.table(STOCK, Stock.class).scan(Scan.all()).toList());
    }

    List<Row> rows(String table) {
        return read(Ref.MAIN, view -> view.table(table).scan(Scan.all()).toList());
    }

    <T> T diff(long from, long to, String table, Function<Diff<Row>, T> reading) {
        return read(
                Ref.version(from),
                earlier -> read(Ref.version(to), later -> reading.apply(later.diff(earlier, table))));
    }

    static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            return paths.filter(Files::isRegularFile).toList();
        }
    }
}
