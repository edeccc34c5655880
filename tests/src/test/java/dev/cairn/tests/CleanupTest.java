package dev.cairn.tests;

import static dev.cairn.tests.ItemStore.HEADS_ONLY;
import static dev.cairn.tests.ItemStore.ITEMS;
import static dev.cairn.tests.ItemStore.MAIN;
import static dev.cairn.tests.ItemStore.after;
import static dev.cairn.tests.ItemStore.atEachStep;
import static dev.cairn.tests.ItemStore.commit;
import static dev.cairn.tests.ItemStore.eventually;
import static dev.cairn.tests.ItemStore.items;
import static dev.cairn.tests.ItemStore.plus;
import static dev.cairn.tests.ItemStore.publish;
import static dev.cairn.tests.ItemStore.put;
import static dev.cairn.tests.ItemStore.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.cairn.Cairn;
import dev.cairn.codec.Column;
import dev.cairn.errors.CorruptionException;
import dev.cairn.errors.FencedException;
import dev.cairn.errors.StorageException;
import dev.cairn.errors.VersionExpiredException;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.CleanupResult;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.OnConflict;
import dev.cairn.table.ReaderOptions;
import dev.cairn.table.Ref;
import dev.cairn.table.Retention;
import dev.cairn.table.Scan;
import dev.cairn.table.ShardReader;
import dev.cairn.table.ShardSnapshot;
import dev.cairn.table.Store;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.TableOptions;
import dev.cairn.table.View;
import dev.cairn.table.WriteMode;
import dev.cairn.table.WriterOptions;
import dev.cairn.tests.ItemStore.Item;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Scanner;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Cleanup takes what nothing needs, and nothing else, whatever goes on beside it. */
class CleanupTest {
    private ItemStore items;

    @BeforeEach
    void create(@TempDir Path home) {
        items = ItemStore.create(home, 1);
    }

    /** Makes versions 2 to {@code last}, each with its number as every value and with files of its own. */
    private void history(int last) {
        IntStream.rangeClosed(2, last).forEach(version -> items.replace(content(version)));
    }

    private static Map<Integer, String> content(long version) {
        return items(0, 10, "version " + version);
    }

    private CleanupResult cleanUpAfter(Duration time, Retention retention) {
        try (Store store = Cairn.store(items.location, after(time))) {
            return store.cleanup(retention);
        }
    }

    @Test
    void keepsByCountAndByAge() {
        history(4);
        try (Store tomorrow = Cairn.store(items.location, after(Duration.ofDays(1)))) {
            commit(tomorrow, MAIN, WriteMode.REPLACE, content(5));
            commit(tomorrow, MAIN, WriteMode.REPLACE, content(6));
        }
        assertThat(cleanUpAfter(Duration.ofDays(30), Retention.DEFAULT).versions())
                .isZero();
        assertThat(cleanUpAfter(Duration.ofDays(2), new Retention(1, Duration.ofDays(3)))
                        .versions())
                .isZero();

        assertThat(cleanUpAfter(Duration.ofDays(2), new Retention(4, Duration.ZERO))
                        .versions())
                .isEqualTo(2);
        assertThat(items.retained()).containsOnlyKeys(3L, 4L, 5L, 6L);
        cleanUpAfter(Duration.ofDays(2), new Retention(1, Duration.ofHours(36)));
        assertThat(items.retained()).isEqualTo(Map.of(5L, content(5), 6L, content(6)));
        assertThat(items.objects("data")).hasSize(4);
    }

    @Test
    void aDryRunWritesNothingAndForetellsTheResult() {
        history(4);
        StoreLink link = items.link();
        try (Store store = Cairn.store(link.address)) {
            int before = items.published().size();
            CleanupResult preview = store.previewCleanup(HEADS_ONLY);
            assertThat(link.calls()).noneMatch(StoreLink.Call::mutates);

            assertThat(store.cleanup(HEADS_ONLY)).isEqualTo(preview);
            assertThat(preview.versions()).isEqualTo(3);
            assertThat(preview.files()).isEqualTo(before - items.published().size());
        }
    }

    @Test
    void anExpiredVersionSaysSoWhereverItIsNamed() {
        history(3);
        items.cleanUp();
        Ref expired = Ref.version(2);
        try (Store store = items.open()) {
            for (Runnable use : List.<Runnable>of(
                    () -> store.view(expired).close(),
                    () -> store.editRefs(refs -> refs.createTag("tag", expired)),
                    () -> store.editRefs(refs -> refs.createBranch("branch", expired)),
                    () -> store.rollback(expired, MAIN),
                    () -> store.merge(expired, OnConflict.FAIL, MAIN),
                    () -> Cairn.read(items.location, ReaderOptions.defaults().at(expired))
                            .close())) {
                assertThatThrownBy(use::run)
                        .isInstanceOf(VersionExpiredException.class)
                        .hasMessageContaining("version 2 has expired");
            }
            store.cleanup(Retention.DEFAULT);
            assertThat(items.retained()).containsOnlyKeys(3L);
        }
    }

    @Test
    void keepsTagsAndMergeBasesWhileTheyAreNeeded() {
        history(3);
        try (Store store = items.open()) {
            store.editRefs(refs -> refs.createTag("release", Ref.version(2)));
            store.editRefs(refs -> refs.createBranch("side", Ref.MAIN));
            commit(store, MAIN.branch("side"), items(20, 21, "side"));
            commit(store, MAIN, items(30, 31, "lost"));
            commit(store, MAIN, items(30, 31, "main"));
            store.cleanup(HEADS_ONLY);
            assertThat(items.retained()).containsOnlyKeys(2L, 3L, 4L, 6L).containsEntry(2L, content(2));

            store.merge(Ref.name("side"), OnConflict.FAIL, MAIN);
            store.editRefs(refs -> {
                refs.deleteBranch("side");
                refs.deleteTag("release");
            });
            store.cleanup(HEADS_ONLY);
            assertThat(items.retained()).isEqualTo(Map.of(7L, plus(content(3), Map.of(20, "side", 30, "main"))));
        }
    }

    @Test
    void aTagOfADeletedBranchCanStillBeMerged() {
        history(3);
        try (Store store = items.open()) {
            store.editRefs(refs -> refs.createBranch("side", Ref.MAIN));
            commit(store, MAIN.branch("side"), items(20, 21, "side"));
            commit(store, MAIN, items(30, 31, "main"));
            store.editRefs(refs -> refs.createTag("kept", Ref.name("side")));
            store.editRefs(refs -> refs.deleteBranch("side"));
            store.cleanup(HEADS_ONLY);

            store.merge(Ref.name("kept"), OnConflict.FAIL, MAIN);
            assertThat(items.retained()).containsEntry(6L, plus(content(3), Map.of(20, "side", 30, "main")));
        }
    }

    @Test
    void aLazyReaderKeepsItsExpiredVersionThroughItsLease() {
        history(2);
        try (GlobalReader reader = Cairn.read(items.link().address)) {
            items.replace(content(3));
            items.cleanUp();
            assertThat(items.retained()).containsOnlyKeys(3L);
            assertThat(rows(reader)).isEqualTo(content(2));
        }
        assertThat(items.objects("leases")).isEmpty();
        items.cleanUp();
        assertThat(items.objects("data")).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLazyReaderWhoseLeaseIsAbsentOrHasLapsedIsToldThatItsVersionExpired(boolean leased) {
        history(2);
        try (GlobalReader reader = Cairn.read(
                items.link().address,
                ReaderOptions.defaults().store(StoreOptions.defaults().leases(leased)))) {
            items.replace(content(3));
            cleanUpAfter(Duration.ofMinutes(leased ? 11 : 0), HEADS_ONLY);
            assertThat(items.objects("leases")).isEmpty();
            assertThatThrownBy(() -> rows(reader)).isInstanceOf(VersionExpiredException.class);
            assertThat(reader.refresh()).isTrue();
            assertThat(rows(reader)).isEqualTo(content(3));
        }
    }

    @Test
    void aLeaseRenewedAfterItLapsedSurvivesTheCleanerThatSawItLapsed() {
        history(2);
        AtomicReference<Instant> now = new AtomicReference<>(Instant.now().minus(Duration.ofHours(1)));
        InstantSource time = now::get;
        StoreLink link = items.link();
        try (GlobalReader reader = Cairn.read(
                        items.link().address,
                        ReaderOptions.defaults().store(StoreOptions.defaults().clock(time.withZone(ZoneOffset.UTC))));
                Store cleaner = Cairn.store(link.address)) {
            items.replace(content(3));
            link.hookOnce(call -> call.is("delete"), 0, StoreLink.pausedFor(() -> {
                now.set(Instant.now());
                reader.refresh();
            }));
            cleaner.cleanup(HEADS_ONLY);
            items.replace(content(4));
            items.cleanUp();
            assertThat(rows(reader)).isEqualTo(content(3));
        }
    }

    @Test
    void aDamagedLeaseStopsCleanupOnlyUntilItWouldHaveExpired() {
        history(3);
        try (GlobalReader reader = Cairn.read(items.location)) {
            String lease = items.objects("leases").iterator().next();
            items.flip(lease);
            assertThatThrownBy(items::cleanUp)
                    .isInstanceOf(CorruptionException.class)
                    .hasMessageContaining(lease);
            assertThat(cleanUpAfter(Duration.ofMinutes(11), HEADS_ONLY).files()).isPositive();
            assertThat(items.objects("leases")).isEmpty();
            assertThat(rows(reader)).isEqualTo(content(3));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFollowerOpensWhicheverStepItsHeadIsCleanedUpAt(boolean leased) {
        history(2);
        StoreLink link = items.link();
        atEachStep(5, step -> {
            AtomicBoolean reached = link.hookOnce(call -> true, step, StoreLink.pausedFor(() -> {
                items.replace(content(3 + step));
                items.cleanUp();
            }));
            try (GlobalReader reader = Cairn.follow(
                    link.address,
                    ReaderOptions.defaults()
                            .pollEvery(Duration.ofDays(1))
                            .store(StoreOptions.defaults().leases(leased)))) {
                link.heal();
                assertThat(rows(reader)).isEqualTo(content(reader.status().version()));
            }
            return reached.get();
        });
    }

    @Test
    void listingSnapshotsLeavesOutOneThatIsCleanedUpMeanwhile() {
        history(3);
        StoreLink link = items.link();
        try (Store store = Cairn.store(link.address)) {
            link.hookOnce(call -> call.is("read"), 0, StoreLink.pausedFor(items::cleanUp));
            assertThat(store.snapshots())
                    .extracting(ShardSnapshot::id)
                    .containsExactlyElementsOf(items.objects("snapshots"));
        }
    }

    @Test
    void anotherProcessCleaningUpAfterEveryStepTakesNothingThatACommitNeeds() {
        StoreLink link = items.link();
        try (ChildJvm cleaner = ChildJvm.start(Cleaner.class, items.location);
                StoreWriter writer = Cairn.open(link.address, items.writerOptions())) {
            link.hook((call, proceed) -> {
                Object result = proceed.get();
                cleaner.send("go");
                cleaner.await("done");
                return result;
            });
            publish(writer, items(0, 20, "a"));
            publish(writer, items(10, 30, "b"));
            commit(writer.store(), MAIN, items(20, 40, "c"));
            writer.store().rescale(2, MAIN);
            publish(writer, items(30, 50, "d"));
            link.heal();
            assertThat(writer.store().verify().problems()).isEmpty();
        }
        assertThat(items.retained().values())
                .containsExactly(plus(
                        plus(items(0, 10, "a"), items(10, 20, "b")), plus(items(20, 30, "c"), items(30, 50, "d"))));
    }

    /** Cleans up once for each line of input. */
    static final class Cleaner {
        private Cleaner() {}

        public static void main(String[] arguments) {
            try (Store store = Cairn.store(arguments[0]);
                    Scanner input = new Scanner(System.in, UTF_8)) {
                while (input.hasNextLine()) {
                    input.nextLine();
                    System.out.println("done " + store.cleanup(HEADS_ONLY));
                }
            }
        }
    }

    @Test
    void aCleanerPausedAtAnyStepTakesNothingThatWasCommittedMeanwhile() {
        StoreLink link = items.link();
        Map<Integer, String> model = new HashMap<>();
        try (StoreWriter writer = items.writer()) {
            atEachStep(10, step -> {
                model.put(-1, "step " + step);
                publish(writer, Map.of(-1, "step " + step));
                try (Store cleaner = Cairn.store(link.address)) {
                    AtomicBoolean reached = link.hookOnce(call -> true, step, StoreLink.pausedFor(() -> {
                        publish(writer, Map.of(step, "published"));
                        commit(writer.store(), MAIN, Map.of(100 + step, "staged"));
                        model.putAll(Map.of(step, "published", 100 + step, "staged"));
                        items.cleanUp();
                    }));
                    cleaner.cleanup(HEADS_ONLY);
                    assertThat(items.retained().lastEntry().getValue()).isEqualTo(model);
                    return reached.get();
                }
            });
        }
    }

    @Test
    void aFailedReadOrListingDeletesNothing() {
        history(5);
        try (Store store = items.open();
                View leased = store.view(Ref.version(3))) {
            store.editRefs(refs -> refs.createTag("tag", Ref.version(2)));
            Set<String> before = items.published();
            StoreLink link = items.link();
            atEachStep(10, step -> {
                try (Store cleaner = Cairn.store(link.address)) {
                    AtomicBoolean struck = link.hookOnce(
                            call -> Set.of("readRoot", "read", "list", "checksum")
                                    .contains(call.method()),
                            step,
                            (call, proceed) -> {
                                throw StoreLink.failure();
                            });
                    Throwable error = catchThrowable(() -> cleaner.cleanup(HEADS_ONLY));
                    if (struck.get()) {
                        assertThat(error).isInstanceOf(StorageException.class);
                        assertThat(items.published()).isEqualTo(before);
                    }
                    return struck.get();
                }
            });
            assertThat(items.published()).hasSizeLessThan(before.size());
            assertThat(rows(leased)).isEqualTo(content(3));
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void whateverIsNamedStaysReadableThroughRandomBranchesTagsMergesAndCleanups(long seed) {
        System.out.println("seed " + seed);
        Random random = new Random(seed);
        Map<String, Map<Integer, String>> model = new HashMap<>(Map.of("main", Map.of()));
        List<String> branches = new ArrayList<>(List.of("main"));
        try (Store store = items.open()) {
            for (int step = 0; step < 50; step++) {
                String branch = branches.get(random.nextInt(branches.size()));
                String other = branches.get(random.nextInt(branches.size()));
                switch (random.nextInt(10)) {
                    case 0, 1 -> {
                        String name = "b" + step;
                        store.editRefs(refs -> refs.createBranch(name, Ref.name(branch)));
                        branches.add(name);
                        model.put(name, model.get(branch));
                    }
                    case 2 -> {
                        String name = "t" + step;
                        store.editRefs(refs -> refs.createTag(name, Ref.name(branch)));
                        model.put(name, model.get(branch));
                    }
                    case 3 -> {
                        if (!branch.equals("main")) {
                            store.editRefs(refs -> refs.deleteBranch(branch));
                            branches.remove(branch);
                            model.remove(branch);
                        }
                    }
                    case 4, 5 -> {
                        store.merge(Ref.name(other), OnConflict.FAIL, MAIN.branch(branch));
                        model.put(branch, plus(model.get(branch), model.get(other)));
                    }
                    default -> {
                        commit(store, MAIN.branch(branch), Map.of(step, branch));
                        model.put(branch, plus(model.get(branch), Map.of(step, branch)));
                    }
                }
                store.cleanup(new Retention(1 + random.nextInt(2), Duration.ZERO));
            }
            Map<Long, Map<Integer, String>> retained = items.retained();
            model.forEach((name, rows) -> assertThat(retained)
                    .as(name)
                    .containsEntry(store.version(Ref.name(name)).number(), rows));
        }
    }

    @Test
    void keepsAPendingSnapshotUntilALaterOneIsCommitted() {
        try (StoreWriter writer = items.writer();
                Store committer = items.open()) {
            put(writer, items(0, 10, "a"));
            String passedOver = writer.snapshot().get(0).id();
            put(writer, items(10, 20, "a"));
            List<ShardSnapshot> later = writer.snapshot();
            cleanUpAfter(Duration.ofDays(365), HEADS_ONLY);
            try (ShardReader reader = Cairn.readShard(items.link().address, passedOver)) {
                assertThat(rows(reader)).isEqualTo(items(0, 10, "a"));
            }
            committer.commit(later, MAIN);
            items.cleanUp();
            assertThat(items.objects("snapshots")).containsExactly(later.get(0).id());
            assertThat(items.head()).isEqualTo(items(0, 20, "a"));
        }
    }

    @Test
    void removesWhatACrashedChangeSetLeftOnceItsTicketHasExpired() {
        history(2);
        items.cleanUp();
        Set<String> needed = items.objects("data", "snapshots");
        StoreLink link = items.link();
        try (Store store = Cairn.store(link.address)) {
            link.hookOnce(call -> call.name().startsWith("versions/") && call.mutates(), 0, (call, proceed) -> {
                link.cut();
                throw StoreLink.failure();
            });
            assertThatThrownBy(() -> commit(store, MAIN, content(3))).isInstanceOf(StorageException.class);
        }
        assertThat(items.cleanUp().files()).isZero();
        assertThat(cleanUpAfter(Duration.ofMinutes(11), HEADS_ONLY).files()).isEqualTo(3);
        assertThat(items.objects("data", "snapshots")).isEqualTo(needed);
    }

    @Test
    void removesWhatACrashedWriterLeftOnceItIsReplaced() {
        StoreLink link = items.link();
        StoreWriter crashed = Cairn.open(link.address, items.writerOptions());
        put(crashed, content(2));
        crashed.snapshot();
        link.cut();
        assertThatThrownBy(crashed::close).isInstanceOf(StorageException.class);

        assertThat(items.cleanUp().files()).isZero();
        Cairn.open(items.location, items.writerOptions().takeOver(true)).close();
        assertThat(items.cleanUp().files()).isPositive();
        assertThat(items.objects("data", "snapshots")).isEmpty();
    }

    @Test
    void aChangeSetWhoseTicketWasTakenCannotCommit() {
        try (Store store = items.open();
                ChangeSet changes = store.begin()) {
            changes.stage(ITEMS, Item.class, WriteMode.MERGE).put(new Item(1, "late"));
            cleanUpAfter(Duration.ofMinutes(11), HEADS_ONLY);
            assertThatThrownBy(changes::commit).isInstanceOf(FencedException.class);
        }
        assertThat(items.retained()).containsOnlyKeys(1L);
    }

    @Test
    void keepsLineageSideFilesThatNameExpiredVersions(@TempDir Path home) {
        ItemStore traced = ItemStore.create(home, 1, TableOptions.defaults().lineage(true));
        try (Store store = Cairn.store(traced.location, StoreOptions.defaults().stampBudget(16))) {
            for (int id = 2; id < 12; id++) {
                commit(store, MAIN, Map.of(id, "made in the version of its number"));
                store.cleanup(HEADS_ONLY);
            }
        }
        assertThat(traced.objects("stamps")).isNotEmpty();
        try (GlobalReader reader = Cairn.read(traced.location)) {
            assertThat(reader.table(ITEMS)
                            .project("id", Column.CREATED_VERSION)
                            .scan(Scan.all())
                            .toList())
                    .hasSize(10)
                    .allSatisfy(row ->
                            assertThat(row.getLong(Column.CREATED_VERSION)).isEqualTo(row.getLong("id")));
        }
    }

    @Test
    void readersOpenInALoopWhileAWriterCompactsAndCleansUpInTheBackground() {
        history(2);
        WriterOptions options =
                items.writerOptions().cleanEvery(Duration.ofMillis(5)).retention(HEADS_ONLY);
        try (StoreWriter writer = Cairn.open(items.location, options)) {
            CompletableFuture<Void> writing = CompletableFuture.runAsync(
                    () -> IntStream.rangeClosed(3, 25).forEach(version -> publish(writer, content(version))),
                    task -> new Thread(task).start());
            do {
                try (GlobalReader reader = Cairn.read(items.location)) {
                    assertThat(rows(reader)).isEqualTo(content(reader.status().version()));
                }
            } while (!writing.isDone());
            writing.join();
            eventually(() -> assertThat(items.objects("versions")).hasSize(1));
            assertThat(writer.metrics().lastError()).isEmpty();
        }
        assertThat(items.head()).isEqualTo(content(25));
    }
}
