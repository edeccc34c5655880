package dev.cairn.table;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.Cairn;
import dev.cairn.codec.Column;
import dev.cairn.codec.Key;
import dev.cairn.codec.Row;
import dev.cairn.codec.Type;
import dev.cairn.errors.ConflictException;
import dev.cairn.table.HistoryModel.Item;
import dev.cairn.table.HistoryModel.Place;
import dev.cairn.table.HistoryModel.Tracked;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random histories, checked against {@link HistoryModel}. {@code -Dcairn.seeds=N} runs more of them. */
class HistoryModelTest {
    private static final int STEPS = 90;
    private static final int KEYS = 120;
    private static final String TRACED = "traced";
    private static final List<String> TABLES = List.of(TRACED, "plain");

    @TempDir
    Path directory;

    private final HistoryModel model = new HistoryModel();
    private final Map<String, Long> heads = new TreeMap<>(Map.of("main", 0L));

    /** For each version, the columns that were added to the traced table. Nothing is written to them. */
    private final Map<Long, Set<String>> added = new HashMap<>(Map.of(0L, Set.of()));

    private final Map<Long, String> storeIds = new HashMap<>();
    private final Map<String, Long> modelIds = new HashMap<>();
    private final List<String> trace = new ArrayList<>();
    private Map<Place, Tracked> live = new HashMap<>();
    private String liveBranch = "main";
    private Random random;
    private StoreOptions options;
    private StoreWriter writer;
    private Store store;

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("cairn.seeds", 3));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void rowsLineageAndDiffsAgreeWithTheModel(long seed) {
        random = new Random(seed);
        options = StoreOptions.defaults()
                .buckets(8)
                .shards(1 + (int) (seed % 2))
                .sortMemory(seed % 2 == 0 ? 1000 : 1)
                .stampBudget(40)
                .temporaryDirectory(directory);
        open();
        try {
            writer.table(
                    TRACED,
                    Item.class,
                    primaryKey("key"),
                    TableOptions.defaults().lineage(true));
            committed("main", live, "schema");
            writer.table(
                    "plain",
                    Item.class,
                    primaryKey("key"),
                    TableOptions.defaults().layout(Layout.SIZE));
            committed("main", live, "schema");
            for (int i = 0; i < STEPS; i++) {
                step();
                checkRows(writer, live);
                checkDiff(retained(any -> true), retained(any -> true));
            }
            store.versions()
                    .map(VersionInfo::number)
                    .filter(number -> number > 1)
                    .forEach(this::checkVersion);
            assertThat(store.verify().problems()).isEmpty();
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError("seed " + seed + ", after " + trace, e);
        }
    }

    @AfterEach
    void close() {
        writer.close();
    }

    private void open() {
        writer = Cairn.open(
                directory.resolve("store").toString(),
                WriterOptions.defaults().store(options).branch(liveBranch));
        store = writer.store();
    }

    private void step() {
        String branch = pick(List.copyOf(heads.keySet()));
        int choice = random.nextInt(25);
        if (choice < 6) {
            write();
        } else if (choice < 8) {
            publish();
        } else if (choice < 14) {
            changeSet(branch);
        } else if (choice < 16) {
            reshape(branch);
        } else if (choice < 20 && heads.size() < 3) {
            createBranch(branch);
        } else if (choice < 20) {
            merge(
                    pick(heads.keySet().stream()
                            .filter(other -> !other.equals(branch))
                            .toList()),
                    branch);
        } else if (choice < 21) {
            rollback(branch);
        } else if (choice < 23) {
            reopen(branch);
        } else if (choice < 24) {
            addColumn(branch);
        } else {
            trace.add("cleanup");
            store.cleanup(new Retention(1 + random.nextInt(4), Duration.ZERO));
            assertThat(store.verify().problems()).isEmpty();
        }
        assertThat(store.branches().stream().collect(Collectors.toMap(Branch::name, Branch::head)))
                .isEqualTo(heads);
    }

    private void write() {
        trace.add("write " + liveBranch);
        for (int i = random.nextInt(30); i >= 0; i--) {
            String name = pick(TABLES);
            Table<Item> table = writer.table(name, Item.class);
            edit(live, name, table, table::put, table::update, table::delete);
        }
        if (random.nextInt(3) == 0) {
            publish();
        }
    }

    /** One put, partial update or delete, of both the table and the model's rows. */
    private void edit(
            Map<Place, Tracked> rows,
            String name,
            TableReader<Item> table,
            Consumer<Item> put,
            BiConsumer<Key, Row> update,
            Consumer<Key> delete) {
        Item item = item(random.nextInt(KEYS));
        Place place = new Place(name, item.key());
        int choice = random.nextInt(4);
        if (choice == 0) {
            delete.accept(table.key(item.key()));
            rows.remove(place);
        } else if (choice == 1 && rows.containsKey(place)) {
            update.accept(table.key(item.key()), Row.of("amount", item.amount()));
            model.put(
                    rows,
                    name,
                    new Item(item.key(), item.amount(), rows.get(place).item().note()));
        } else {
            put.accept(item);
            model.put(rows, name, item);
        }
    }

    private void publish() {
        trace.add("publish " + liveBranch);
        writer.publish();
        published();
    }

    /** After a call that publishes the live writes. Writes that came to nothing may or may not make a version. */
    private void published() {
        long next = model.newest() + 1;
        if (store.versions()
                .anyMatch(version -> version.number() == next && version.mode().equals("publish"))) {
            committed(liveBranch, live, "publish");
        }
        assertThat(live).isEqualTo(model.rows(heads.get(liveBranch)));
    }

    private void publishedIfLive(String branch) {
        if (branch.equals(liveBranch)) {
            published();
        }
    }

    private void changeSet(String branch) {
        try (ChangeSet changes = store.begin(on(branch))) {
            publishedIfLive(branch);
            Map<Place, Tracked> before = model.rows(heads.get(branch));
            Map<Place, Tracked> after = new HashMap<>(before);
            Set<String> modes = new HashSet<>();
            for (String table : random.nextBoolean() ? TABLES : List.of(pick(TABLES))) {
                WriteMode mode = pick(List.of(WriteMode.values()));
                trace.add(mode + " " + table + " on " + branch);
                modes.add(mode.name().toLowerCase(Locale.ROOT));
                stage(changes.stage(table, Item.class, mode), mode, after);
            }
            // Edits that cancel out leave the row as it was, lineage and all.
            after.replaceAll((place, row) -> HistoryModel.same(before.get(place), row) ? before.get(place) : row);
            if (random.nextInt(3) == 0) {
                TABLES.forEach(table -> assertThat(scan(changes, table)).isEqualTo(items(after, table)));
            }
            if (random.nextInt(8) == 0) {
                trace.add("abort");
                return;
            }
            CommitResult result = changes.commit();
            ChangeCounts counts = HistoryModel.counts(before, after);
            assertThat(result.counts()).contains(counts);
            assertThat(result.outcome() == CommitResult.Outcome.UNCHANGED).isEqualTo(counts.equals(ChangeCounts.NONE));
            if (result.outcome() == CommitResult.Outcome.CREATED) {
                committed(
                        branch,
                        after,
                        modes.size() > 1 ? "mixed" : modes.iterator().next());
            }
        }
    }

    private void stage(StagedTable<Item> table, WriteMode mode, Map<Place, Tracked> rows) {
        if (mode == WriteMode.MERGE) {
            for (int i = random.nextInt(random.nextBoolean() ? 4 : 200); i >= 0; i--) {
                edit(rows, table.name(), table, table::put, table::update, table::delete);
            }
            return;
        }
        List<Integer> keys = IntStream.range(0, KEYS).boxed().collect(Collectors.toList());
        Collections.shuffle(keys, random);
        double churn = pick(List.of(0.0, 0.05, 0.2, 1.0));
        for (int key : keys) {
            Place place = new Place(table.name(), key);
            Optional<Item> old = HistoryModel.item(rows.get(place));
            Optional<Item> next =
                    random.nextDouble() >= churn ? old : Optional.of(item(key)).filter(unused -> random.nextInt(4) > 0);
            if (mode == WriteMode.REPLACE || old.isEmpty()) {
                next.ifPresent(table::put);
                next.ifPresentOrElse(item -> model.put(rows, table.name(), item), () -> rows.remove(place));
            }
        }
    }

    private void reshape(String branch) {
        int shards = random.nextBoolean() ? 0 : 1 + random.nextInt(3);
        trace.add((shards == 0 ? "compact " : "rescale to " + shards + " ") + branch);
        CommitResult result = shards == 0 ? store.compact(on(branch)) : store.rescale(shards, on(branch));
        publishedIfLive(branch);
        if (result.outcome() == CommitResult.Outcome.CREATED) {
            committed(branch, model.rows(heads.get(branch)), shards == 0 ? "compact" : "rescale");
        }
    }

    private void addColumn(String branch) {
        String name = "column" + model.newest();
        trace.add("add " + name + " on " + branch);
        try (ChangeSet changes = store.begin(on(branch))) {
            publishedIfLive(branch);
            changes.alterTable(TRACED, new SchemaChange.AddColumn(Column.nullable(name, Type.INT32)));
            changes.commit();
        }
        Set<String> columns = new HashSet<>(added.get(heads.get(branch)));
        columns.add(name);
        added.put(model.newest() + 1, columns);
        committed(branch, model.rows(heads.get(branch)), "schema");
    }

    private void createBranch(String from) {
        String name = "branch" + heads.size();
        trace.add("branch " + name + " from " + from);
        store.editRefs(refs -> refs.createBranch(name, Ref.name(from)));
        published();
        heads.put(name, heads.get(from));
    }

    private void merge(String source, String target) {
        if (target.equals(liveBranch)) {
            publish();
        }
        OnConflict rule = pick(List.of(OnConflict.values()));
        trace.add("merge " + source + " into " + target + " " + rule);
        long ours = heads.get(target);
        long theirs = heads.get(source);
        List<Long> bases = model.mergeBases(ours, theirs);
        LongPredicate altered =
                side -> bases.stream().anyMatch(base -> !added.get(base).equals(added.get(side)));
        if (altered.test(ours) && altered.test(theirs) && !added.get(ours).equals(added.get(theirs))) {
            assertThatThrownBy(() -> store.merge(Ref.name(source), rule, on(target)))
                    .hasMessageContaining("both sides changed the schema");
            return;
        }
        HistoryModel.Merged expected = model.merge(ours, theirs, rule);
        MergeResult preview = store.previewMerge(Ref.name(source), rule, on(target));
        assertThat(preview.conflicts())
                .map(conflict -> new Place(
                        conflict.table(), (Integer) conflict.key().parts().get(0)))
                .containsExactlyInAnyOrderElementsOf(expected.conflicts());
        if (rule == OnConflict.FAIL && !expected.conflicts().isEmpty()) {
            assertThatThrownBy(() -> store.merge(Ref.name(source), rule, on(target)))
                    .isInstanceOf(ConflictException.class);
            return;
        }
        MergeResult result = store.merge(Ref.name(source), rule, on(target));
        assertThat(result.counts())
                .isEqualTo(preview.counts())
                .isEqualTo(HistoryModel.counts(model.rows(ours), expected.rows()));
        assertThat(result.outcome()).isEqualTo(preview.outcome());
        if (bases.contains(theirs)) {
            assertThat(result.outcome()).isEqualTo(MergeResult.Outcome.UP_TO_DATE);
        } else if (bases.contains(ours)) {
            assertThat(result.outcome()).isEqualTo(MergeResult.Outcome.FAST_FORWARD);
            moved(target, theirs);
        } else {
            added.put(model.newest() + 1, added.get(altered.test(theirs) ? theirs : ours));
            committed(target, expected.rows(), "branch-merge", theirs);
        }
    }

    private void rollback(String branch) {
        // A merge can refuse a column that was rolled back and then restored, which the model does not follow.
        long to = retained(version -> added.get(heads.get(branch)).containsAll(added.get(version)));
        trace.add("roll " + branch + " back to " + to);
        CommitResult result = store.rollback(Ref.version(to), on(branch));
        publishedIfLive(branch);
        if (result.outcome() == CommitResult.Outcome.CREATED) {
            added.put(model.newest() + 1, added.get(to));
            committed(branch, model.rows(to), "rollback");
        }
        assertThat(model.rows(heads.get(branch))).isEqualTo(model.rows(to));
    }

    private void reopen(String branch) {
        trace.add("reopen on " + branch);
        writer.close();
        try (Store closed = Cairn.store(directory.resolve("store").toString())) {
            store = closed;
            published();
        }
        liveBranch = branch;
        live = model.rows(heads.get(branch));
        open();
    }

    private void committed(String branch, Map<Place, Tracked> rows, String mode, Long... merged) {
        List<Long> parents =
                Stream.concat(Stream.of(heads.get(branch)), Stream.of(merged)).toList();
        long number = model.commit(rows, parents);
        added.putIfAbsent(number, added.get(parents.get(0)));
        trace.add("= " + number);
        VersionInfo version = store.version(Ref.version(number));
        assertThat(version.parents()).isEqualTo(parents);
        assertThat(version.mode()).isEqualTo(mode);
        moved(branch, number);
        if (number > 1) {
            checkVersion(number);
        }
    }

    private void moved(String branch, long head) {
        heads.put(branch, head);
        if (branch.equals(liveBranch)) {
            live = model.rows(head);
        }
    }

    private void checkVersion(long number) {
        Map<Place, Tracked> rows = model.rows(number);
        try (View view = store.view(Ref.version(number))) {
            checkRows(view, rows);
            assertThat(view.table(TRACED).schema().names().stream().skip(3))
                    .containsExactlyInAnyOrderElementsOf(added.get(number));
            TABLES.forEach(table -> assertThat(view.rowCount(table))
                    .isEqualTo(items(rows, table).size()));
        }
    }

    private void checkRows(Tables tables, Map<Place, Tracked> rows) {
        TABLES.forEach(table -> assertThat(scan(tables, table)).isEqualTo(items(rows, table)));
        TableReader<Row> lineage =
                tables.table(TRACED).project("key", Column.ROW_ID, Column.CREATED_VERSION, Column.UPDATED_VERSION);
        for (Row row : lineage.scan(Scan.all()).toList()) {
            Tracked expected = rows.get(new Place(TRACED, row.getInt("key")));
            String id = row.getString(Column.ROW_ID);
            assertThat(new Tracked(
                            expected.item(),
                            modelIds.computeIfAbsent(id, unused -> expected.id()),
                            version(row, Column.CREATED_VERSION),
                            version(row, Column.UPDATED_VERSION)))
                    .isEqualTo(expected);
            assertThat(id).isEqualTo(storeIds.computeIfAbsent(expected.id(), unused -> id));
        }
    }

    private void checkDiff(long from, long to) {
        Map<Place, Tracked> before = model.rows(from);
        Map<Place, Tracked> after = model.rows(to);
        try (View earlier = store.view(Ref.version(from));
                View later = store.view(Ref.version(to))) {
            ChangeCounts counts = ChangeCounts.NONE;
            for (String table : TABLES) {
                assertThat(scan(earlier, table)).isEqualTo(items(before, table));
                assertThat(scan(later, table)).isEqualTo(items(after, table));
                Diff<Item> diff = later.diff(earlier, table).project(Item.class);
                assertThat(diff.changes().toList())
                        .as("%s from %d to %d", table, from, to)
                        .containsExactlyInAnyOrderElementsOf(HistoryModel.differing(before, after).stream()
                                .filter(place -> place.table().equals(table))
                                .map(place -> new Change<>(
                                        later.table(table).key(place.key()),
                                        HistoryModel.item(before.get(place)),
                                        HistoryModel.item(after.get(place))))
                                .toList());
                counts = counts.plus(diff.counts());
            }
            assertThat(counts).isEqualTo(HistoryModel.counts(before, after));
        }
    }

    private static long version(Row row, String column) {
        return row.isNull(column) ? HistoryModel.UNPUBLISHED : row.getLong(column);
    }

    private static List<Item> scan(Tables tables, String table) {
        return tables.table(table, Item.class).scan(Scan.all()).toList();
    }

    private static List<Item> items(Map<Place, Tracked> rows, String table) {
        return IntStream.range(0, KEYS)
                .mapToObj(key -> HistoryModel.item(rows.get(new Place(table, key))))
                .flatMap(Optional::stream)
                .toList();
    }

    /** A retained version that has both tables. */
    private long retained(LongPredicate wanted) {
        return pick(store.versions()
                .map(VersionInfo::number)
                .filter(number -> number > 1 && wanted.test(number))
                .toList());
    }

    /** Few distinct values, so that equal rows are often written again. */
    private Item item(int key) {
        return new Item(key, random.nextInt(3), random.nextBoolean() ? null : "note");
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static CommitOptions on(String branch) {
        return CommitOptions.defaults().branch(branch);
    }
}
