package dev.cairn.table;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.Cairn;
import dev.cairn.codec.Key;
import dev.cairn.errors.ConflictException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.kv.internal.LocalFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From writers, through shard snapshots and commits, to readers. */
class ShardSnapshotTest {
    record Item(int id, long value) {}

    private static final int ITEMS = 200;

    @TempDir
    Path directory;

    private String location() {
        return directory.resolve("store").toString();
    }

    private StoreWriter writer(String disk, Integer... shards) {
        return Cairn.open(location(), options(disk).shards(Set.of(shards)));
    }

    private WriterOptions options(String disk) {
        return WriterOptions.defaults().store(StoreOptions.defaults().shards(2)).directory(directory.resolve(disk));
    }

    private static Table<Item> items(StoreWriter writer) {
        return writer.table("items", Item.class, primaryKey("id"));
    }

    /** Gives a value to each item that the writer owns, and returns those. */
    private static List<Item> fill(StoreWriter writer, long value) {
        Table<Item> table = items(writer);
        List<Item> owned = everything(value).stream()
                .filter(item -> writer.shards().values().stream()
                        .anyMatch(range -> range.contains(table.keyOf(item).bucket())))
                .toList();
        owned.forEach(table::put);
        return owned;
    }

    private static List<Item> everything(long value) {
        return IntStream.range(0, ITEMS).mapToObj(id -> new Item(id, value)).toList();
    }

    private static List<Item> all(Tables tables, String name) {
        try (Cursor<Item> cursor = tables.table(name, Item.class).scan(Scan.all())) {
            return cursor.stream().toList();
        }
    }

    private List<Item> published() {
        try (GlobalReader reader = Cairn.read(location())) {
            return all(reader, "items");
        }
    }

    @Test
    void writersClaimTheirOwnShardsAndCarryTheOthersForward() {
        try (StoreWriter left = writer("left", 0);
                StoreWriter right = writer("right", 1)) {
            assertThatThrownBy(() -> writer("third", 1)).isInstanceOf(ConflictException.class);
            assertThatThrownBy(() -> writer("fourth", 2)).isInstanceOf(InvalidInputException.class);
            List<Item> first = fill(left, 1);
            fill(right, 1);
            left.publish();
            assertThat(published()).isEqualTo(first).hasSizeBetween(1, ITEMS - 1);
            right.publish();
            assertThat(published()).isEqualTo(everything(1));
        }
    }

    @Test
    void aWriterOnAnEmptyDiskResumesFromTheHead() {
        try (StoreWriter writer = writer("first")) {
            fill(writer, 1);
            writer.publish();
            items(writer).delete(items(writer).key(0));
        }
        try (StoreWriter writer = writer("second")) {
            assertThat(all(writer, "items")).isEqualTo(everything(1).subList(1, ITEMS));
            items(writer).put(new Item(0, 1));
        }
        assertThat(published()).isEqualTo(everything(1));
    }

    @Test
    void snapshotsAreListedAndOpenedBeforeTheyAreCommittedTogether() {
        try (StoreWriter left = writer("left", 0);
                StoreWriter right = writer("right", 1);
                Store store = Cairn.store(location())) {
            List<Item> rows = fill(left, 1);
            fill(right, 1);
            List<ShardSnapshot> both =
                    List.of(left.snapshot().get(0), right.snapshotAsync().join().get(0));
            assertThat(store.snapshots()).containsExactlyInAnyOrderElementsOf(both);
            assertThat(published()).isEmpty();
            try (ShardReader reader = Cairn.readShard(location(), both.get(0).id())) {
                assertThat(reader.snapshot()).isEqualTo(both.get(0));
                assertThat(reader.snapshot().buckets()).isEqualTo(new BucketRange(0, 32));
                assertThat(reader.snapshot().tables()).containsExactly("items");
                assertThat(all(reader, "items")).isEqualTo(rows);
            }
            long head = store.version(Ref.MAIN).number();
            assertThat(store.commit(both, CommitOptions.defaults()).version()).isEqualTo(head + 1);
            assertThat(published()).isEqualTo(everything(1));
        }
    }

    @Test
    void aCommitRefusesSnapshotsThatOverlapOrDoNotFit() {
        try (StoreWriter writer = writer("disk");
                Store store = Cairn.store(location());
                StoreWriter foreign = Cairn.open(directory.resolve("foreign").toString())) {
            fill(writer, 1);
            List<ShardSnapshot> older = writer.snapshot();
            fill(writer, 2);
            List<ShardSnapshot> newer = writer.snapshot();
            fill(foreign, 3);
            CommitOptions main = CommitOptions.defaults();
            assertThatThrownBy(() -> store.commit(List.of(older.get(0), newer.get(1), newer.get(0)), main))
                    .isInstanceOf(InvalidInputException.class)
                    .hasMessageContaining("cover bucket 0");
            assertThatThrownBy(() -> store.commit(foreign.snapshot(), main)).isInstanceOf(InvalidInputException.class);
            store.editRefs(refs -> refs.createBranch("side", Ref.version(0)));
            assertThatThrownBy(() -> store.commit(newer, main.branch("side")))
                    .isInstanceOf(InvalidInputException.class)
                    .hasMessageContaining("'side'");
            assertThat(published()).isEmpty();

            store.commit(newer, main);
            assertThatThrownBy(() -> store.commit(older, main)).isInstanceOf(ConflictException.class);
            assertThat(published()).isEqualTo(everything(2));
        }
    }

    @Test
    void aSnapshotStoresOnlyNewFiles() {
        try (StoreWriter writer = writer("disk")) {
            fill(writer, 1);
            writer.snapshot();
            List<Path> first = sstFiles();
            assertThat(first).isNotEmpty();
            writer.snapshot();
            assertThat(sstFiles()).isEqualTo(first);
            items(writer).put(new Item(0, 2));
            writer.publish();
            assertThat(sstFiles()).containsAll(first).hasSize(first.size() + 1);
        }
        List<Path> before = sstFiles();
        try (StoreWriter resumed = writer("empty")) {
            items(resumed).put(new Item(0, 3));
        }
        assertThat(sstFiles()).hasSize(before.size() + 1);
    }

    private List<Path> sstFiles() {
        return LocalFiles.list(Path.of(location(), "data")).stream()
                .filter(file -> file.toString().endsWith(".sst"))
                .toList();
    }

    @Test
    void aSnapshotTakenWhileWritesGoOnHoldsWholeBatchesUpToOneInstant() {
        try (StoreWriter writer = writer("disk")) {
            Table<Item> items = items(writer);
            Table<Item> copies = writer.table("copies", Item.class, primaryKey("id"));
            AtomicInteger written = new AtomicInteger();
            Semaphore allowed = new Semaphore(0);
            AtomicBoolean stop = new AtomicBoolean();
            CompletableFuture<Void> writes = CompletableFuture.runAsync(
                    () -> {
                        for (allowed.acquireUninterruptibly(); !stop.get(); allowed.acquireUninterruptibly()) {
                            Item item = new Item(written.get(), 0);
                            writer.batch().put(items, item).put(copies, item).apply();
                            written.incrementAndGet();
                        }
                    },
                    task -> new Thread(task).start());
            try {
                for (int round = 0; round < 4; round++) {
                    int before = written.get();
                    allowed.release(10_000);
                    while (written.get() == before && !writes.isDone()) {
                        Thread.onSpinWait();
                    }
                    int acknowledged = written.get();
                    List<Integer> ids = new ArrayList<>();
                    for (ShardSnapshot snapshot : round % 2 == 0
                            ? writer.snapshot()
                            : writer.snapshotAsync().join()) {
                        try (ShardReader reader = Cairn.readShard(location(), snapshot.id())) {
                            assertThat(all(reader, "copies")).isEqualTo(all(reader, "items"));
                            all(reader, "items").forEach(item -> ids.add(item.id()));
                        }
                    }
                    assertThat(ids.size()).isGreaterThanOrEqualTo(acknowledged).isEqualTo(Collections.max(ids) + 1);
                }
            } finally {
                stop.set(true);
                allowed.release();
                writes.join();
            }
        }
    }

    @Test
    void aReaderMovesOnlyWhenRefreshedAndEarlierVersionsStay() {
        try (StoreWriter writer = writer("disk")) {
            fill(writer, 1);
            long first = writer.publish().version();
            try (GlobalReader reader = Cairn.read(location());
                    View held = reader.view()) {
                TableReader<Item> items = reader.table("items", Item.class);
                Key key = items(writer).key(5);
                fill(writer, 2);
                assertThat(reader.refresh()).isFalse();
                writer.publish();
                assertThat(items.get(key)).contains(new Item(5, 1));
                assertThat(reader.refresh()).isTrue();
                assertThat(items.get(key)).contains(new Item(5, 2));
                assertThat(all(held, "items")).isEqualTo(everything(1));
            }
            try (GlobalReader earlier =
                    Cairn.read(location(), ReaderOptions.defaults().at(Ref.version(first)))) {
                assertThat(earlier.refresh()).isFalse();
                assertThat(all(earlier, "items")).isEqualTo(everything(1));
            }
            assertThatThrownBy(() ->
                            Cairn.read(location(), ReaderOptions.defaults().at(Ref.version(99))))
                    .isInstanceOf(InvalidInputException.class)
                    .hasMessageContaining("99");
        }
    }

    @Test
    void aSnapshotHasTheSchemasOfItsTimeEvenIfNoRowChanged() {
        try (StoreWriter writer = writer("all", 0, 1)) {
            fill(writer, 1);
            List<ShardSnapshot> before = writer.snapshot();
            assertThat(writer.snapshot()).isEqualTo(before);

            writer.alterTable("items", new SchemaChange.RenameTable("things"));

            try (ShardReader reader =
                    Cairn.readShard(location(), writer.snapshot().get(0).id())) {
                assertThat(all(reader, "things")).isNotEmpty();
            }
            writer.publish();
        }
        try (GlobalReader reader = Cairn.read(location())) {
            assertThat(all(reader, "things")).isEqualTo(everything(1));
        }
    }
}
