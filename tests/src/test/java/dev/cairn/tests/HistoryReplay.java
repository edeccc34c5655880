package dev.cairn.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.codec.Row;
import dev.cairn.errors.ConflictException;
import dev.cairn.kv.internal.Resources;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.CommitResult;
import dev.cairn.table.ConsistentRead;
import dev.cairn.table.Diff;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.MergeResult;
import dev.cairn.table.OnConflict;
import dev.cairn.table.Ref;
import dev.cairn.table.Retention;
import dev.cairn.table.RowVersion;
import dev.cairn.table.ShardReader;
import dev.cairn.table.ShardSnapshot;
import dev.cairn.table.Store;
import dev.cairn.table.Tables;
import dev.cairn.table.VersionInfo;
import dev.cairn.table.View;
import dev.cairn.tests.HistoryReads.Source;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.TreeMap;

/**
 * One random history on one rig. The seed and the model decide every operation, so it is the same history on any rig. There
 * are two branches at most, and tables are altered only while there is one.
 */
final class HistoryReplay {
    private static final String MAIN = "main";
    private static final String SIDE = "side";
    private static final int TAGS = 3;

    /** A version, its tables, and the second at which it judges expiry. */
    private record Published(long number, List<HistoryTable> tables, long second) {
        Ref ref() {
            return Ref.version(number);
        }

        Source as(String what, Tables reader) {
            return new Source(what + " of version " + number, reader, tables, second);
        }
    }

    private final Random random;
    private final HistoryRig rig;
    private final HistoryLog log;
    private final HistoryReads reads;
    private final HistoryWrites writes;

    /** Each branch's tables, with the writer's unpublished writes. */
    private final Map<String, List<HistoryTable>> branches = new TreeMap<>(Map.of(MAIN, new ArrayList<>()));

    private final Map<Long, Published> versions = new HashMap<>();
    private final Map<String, Published> tags = new TreeMap<>();
    private List<HistoryTable> mergeBase;
    private int tablesCreated;

    HistoryReplay(long seed, HistoryRig rig, HistoryLog log) {
        this.random = Proof.random(seed);
        this.rig = rig;
        this.log = log;
        this.reads = new HistoryReads(random, log);
        this.writes = new HistoryWrites(random, log);
    }

    /** Steps come in shuffled rounds, so that even a short history has every kind. */
    void run(int operations) {
        createTable();
        createTable();
        tag();
        while (log.operations() < operations) {
            play(this::alter, this::alter, this::createOrDropTable, this::rollback);
            fork();
            play(this::merge, this::merge, this::moveWriter, this::changeSet);
            deleteBranch();
        }
        verify();
    }

    private void play(Runnable... special) {
        List<Runnable> steps = new ArrayList<>(List.of(special));
        steps.addAll(List.of(this::changeSet, this::snapshot, this::readHead, this::tag, this::diff));
        steps.add(Proof.pick(random, List.of(this::compact, this::rescale)));
        steps.add(Proof.pick(random, List.of(this::cleanup, this::cleanup, this::takeOver)));
        Collections.shuffle(steps, random);
        for (Runnable step : steps) {
            if (random.nextInt(3) > 0) {
                useLiveTables(random.nextInt(Proof.pick(random, List.of(5, 500, 3000))));
            }
            if (random.nextBoolean()) {
                log.note("time passes");
                rig.advance(1 + random.nextInt(4));
            }
            rig.mayReopen();
            step.run();
            reads.readAll(20, List.of(live()));
        }
    }

    private void step(String kind, Object... details) {
        log.note(kind, details);
        log.step(kind + (details.length == 0 ? "" : " " + Arrays.toString(details)));
    }

    private List<HistoryTable> liveTables() {
        return branches.get(rig.branch());
    }

    private Source live() {
        return new Source("the writer", rig.writer(), liveTables(), rig.now());
    }

    private String anyBranch() {
        return Proof.pick(random, branches.keySet());
    }

    private static CommitOptions on(String branch) {
        return CommitOptions.defaults().branch(branch);
    }

    /** Writes and reads, under a consistent read that must see none of the writes. */
    private void useLiveTables(int operations) {
        step("consistentRead", operations);
        try (ConsistentRead pinned = rig.writer().consistentRead()) {
            Source before = new Source("a consistent read", pinned, HistoryTable.copy(liveTables()), rig.now());
            for (int i = 0; i < operations; i++) {
                if (random.nextInt(3) == 0) {
                    reads.read(Proof.pick(random, liveTables()).id, List.of(random.nextInt(8) == 0 ? before : live()));
                } else {
                    writes.write(rig.writer(), liveTables(), rig.now());
                }
            }
        }
    }

    /** Publishes, if the writer is on this branch, and gives its head. */
    private Published head(String branch) {
        if (branch.equals(rig.branch())) {
            log.note("publish");
            rig.writer().publish();
        }
        VersionInfo head = rig.store().version(Ref.name(branch));
        // A change that came to nothing leaves an older head, which still shows the rows that have expired since.
        return versions.computeIfAbsent(
                head.number(),
                number -> new Published(
                        number,
                        HistoryTable.copy(branches.get(branch)),
                        head.time().getEpochSecond()));
    }

    private void readHead() {
        step("read the head");
        Published head = head(MAIN);
        rig.follower().refresh();
        try (GlobalReader reader = rig.read(Ref.MAIN);
                View view = rig.follower().view()) {
            reads.readAll(
                    300,
                    List.of(
                            head.as("a global reader", reader),
                            new Source("a following reader", rig.follower(), branches.get(MAIN), rig.now()),
                            new Source("a follower's view", view, branches.get(MAIN), rig.now())));
        }
    }

    /** The three readers side by side: on snapshots before they are committed, and on the version that they become. */
    private void snapshot() {
        step("snapshot and commit");
        List<ShardSnapshot> snapshots =
                random.nextBoolean() ? rig.writer().snapshot() : rig.writer().snapshotAsync().join();
        List<Source> sources = new ArrayList<>(List.of(live()));
        List<AutoCloseable> readers = new ArrayList<>();
        try {
            for (ShardSnapshot snapshot : snapshots) {
                ShardReader reader = rig.read(snapshot);
                readers.add(reader);
                sources.add(new Source(
                        "the shard reader of " + snapshot.buckets(),
                        reader,
                        liveTables(),
                        snapshot.time().getEpochSecond(),
                        snapshot.buckets()));
            }
            long committed = rig.store().commit(snapshots, on(rig.branch())).version();
            Published head = head(rig.branch());
            log.expect("the head after a publish with nothing new", head.number, committed);
            GlobalReader reader = rig.read(head.ref());
            readers.add(reader);
            sources.add(head.as("a global reader", reader));
            reads.readAll(400, sources);
        } finally {
            Resources.closeAll(readers);
        }
    }

    private void changeSet() {
        String branch = anyBranch();
        step("change set", branch);
        List<HistoryTable> before = branches.get(branch);
        List<HistoryTable> after = HistoryTable.copy(before);
        head(branch);
        CommitOptions options = on(branch).commitId("commit " + log.operations());
        try (ChangeSet changes = rig.store(branch).begin(options)) {
            ChangeCounts counts = ChangeCounts.NONE;
            for (int i = 0; i < after.size(); i++) {
                if (random.nextInt(3) > 0) {
                    writes.stage(changes, after.get(i), rig.now());
                    counts = counts.plus(after.get(i).countsSince(before.get(i), rig.now()));
                }
            }
            reads.readAll(20, List.of(new Source("a change set", changes, after, rig.now())));
            if (random.nextInt(8) == 0) {
                step("abort");
                return;
            }
            CommitResult result = changes.commit();
            log.expect("counts", result.counts(), Optional.of(counts));
            branches.put(branch, after);
            log.expect(
                    "the commit by its id",
                    rig.store().findCommit(branch, options.commitId().orElseThrow()),
                    result.outcome() == CommitResult.Outcome.CREATED
                            ? OptionalLong.of(result.version())
                            : OptionalLong.empty());
        }
        check(head(branch));
    }

    private void check(Published version) {
        try (View view = rig.store().view(version.ref())) {
            reads.readAll(50, List.of(version.as("a view", view)));
            for (HistoryTable table : version.tables) {
                log.expect(
                        "the row count of " + table.name,
                        view.rowCount(table.name),
                        table.rows.keySet().stream()
                                .filter(key -> table.stored(key, version.second) != null)
                                .count());
            }
        }
    }

    private void alter() {
        HistoryTable table = Proof.pick(random, liveTables());
        String name = table.name;
        if (random.nextBoolean()) {
            step("alter in the writer", name);
            rig.writer().alterTable(name, writes.alter(table));
            return;
        }
        step("alter in a change set", name);
        head(MAIN);
        try (ChangeSet changes = rig.store(MAIN).begin()) {
            changes.alterTable(name, writes.alter(table));
            if (random.nextBoolean()) {
                writes.stage(changes, table, rig.now());
            }
            changes.commit();
        }
    }

    private void createOrDropTable() {
        if (liveTables().size() < 3) {
            createTable();
        } else {
            String name = liveTables().remove(random.nextInt(liveTables().size())).name;
            step("dropTable", name);
            rig.writer().dropTable(name);
        }
    }

    private void createTable() {
        HistoryTable table = new HistoryTable(
                ++tablesCreated, !liveTables().isEmpty() && liveTables().stream().noneMatch(other -> other.expires));
        step("createTable", table.name);
        rig.writer().createTable(table.name, table.schema(), rig.options(table));
        liveTables().add(table);
    }

    private void tag() {
        String name = "tag" + random.nextInt(TAGS);
        String branch = anyBranch();
        step("tag", name, branch);
        boolean exists = tags.put(name, head(branch)) != null;
        rig.store().editRefs(refs -> {
            if (exists) {
                refs.deleteTag(name);
            }
            refs.createTag(name, Ref.name(branch));
        });
    }

    private void rollback() {
        String tag = Proof.pick(random, tags.keySet());
        head(MAIN);
        switch (random.nextInt(3)) {
            case 0 -> {
                step("rollback", tag);
                rig.store(MAIN).rollback(Ref.name(tag), on(MAIN));
            }
            case 1 -> {
                step("resumeFrom", tag);
                rig.resumeFrom(Ref.name(tag));
            }
            default -> {
                step("moveBranch", tag);
                rig.store(MAIN).editRefs(refs -> refs.moveBranch(MAIN, Ref.name(tag)));
            }
        }
        branches.put(MAIN, HistoryTable.copy(tags.get(tag).tables));
        check(head(MAIN));
    }

    private void diff() {
        step("diff and history");
        List<Published> pair = new ArrayList<>(List.of(head(anyBranch()), Proof.pick(random, tags.values())));
        Collections.shuffle(pair, random);
        Published from = pair.get(0);
        Published to = pair.get(1);
        long second = Math.max(from.second, to.second);
        try (View earlier = rig.store().view(from.ref());
                View later = rig.store().view(to.ref())) {
            for (HistoryTable table : to.tables) {
                HistoryTable.find(from.tables, table.id)
                        .ifPresent(old -> checkDiff(later.diff(earlier, table.name), old, table, second));
            }
        }
        HistoryTable table = Proof.pick(random, to.tables);
        checkHistory(to, table, random.nextInt(HistoryTable.KEYS));
        check(from);
    }

    private void checkDiff(Diff<Row> diff, HistoryTable from, HistoryTable to, long second) {
        log.expect(
                "the diff of " + to.name,
                diff.changes().stream()
                        .sorted(Comparator.comparing(
                                change -> HistoryTable.key(change.key().parts())))
                        .map(change -> List.of(
                                change.before().map(HistoryTable::plain),
                                change.after().map(HistoryTable::plain)))
                        .toList(),
                to.changedSince(from, second).stream()
                        .map(key -> List.of(from.get(key, second, to.fields), to.get(key, second)))
                        .toList());
        log.expect("the diff's counts", diff.counts(), to.countsSince(from, second));
    }

    /** Which versions there are depends on the setup, but each one that the model knows must show its row. */
    private void checkHistory(Published newest, HistoryTable table, int key) {
        List<RowVersion> history = rig.store().history(newest.ref(), table.name, HistoryTable.parts(key));
        if (table.stored(key, newest.second) != null) {
            assertThat(history.get(0).row()).isPresent();
        }
        for (RowVersion entry : history) {
            Published version = versions.get(entry.version().number());
            if (version != null) {
                log.expect(
                        "the history of key " + key + " at version " + version.number,
                        entry.row().map(HistoryTable::plain),
                        HistoryTable.find(version.tables, table.id).flatMap(then -> then.get(key, version.second)));
            }
        }
    }

    private void fork() {
        step("createBranch");
        head(MAIN);
        rig.store().editRefs(refs -> refs.createBranch(SIDE, Ref.MAIN));
        mergeBase = HistoryTable.copy(branches.get(MAIN));
        branches.put(SIDE, HistoryTable.copy(mergeBase));
    }

    private void moveWriter() {
        step("move the writer", SIDE);
        rig.moveWriterTo(SIDE);
    }

    private void deleteBranch() {
        step("deleteBranch");
        rig.moveWriterTo(MAIN);
        rig.store().editRefs(refs -> refs.deleteBranch(SIDE));
        branches.remove(SIDE);
    }

    private void merge() {
        String target = anyBranch();
        String source = target.equals(MAIN) ? SIDE : MAIN;
        OnConflict rule = Proof.pick(random, List.of(OnConflict.values()));
        step("merge", source, target, rule);
        head(source);
        head(target);
        List<HistoryTable> merged = HistoryTable.copy(branches.get(target));
        long conflicts = 0;
        ChangeCounts counts = ChangeCounts.NONE;
        for (int i = 0; i < merged.size(); i++) {
            conflicts += merged.get(i).merge(branches.get(source).get(i), mergeBase.get(i), rule, rig.now());
            counts = counts.plus(merged.get(i).countsSince(branches.get(target).get(i), rig.now()));
        }
        Store store = rig.store(target);
        MergeResult preview = store.previewMerge(Ref.name(source), rule, on(target));
        log.expect("the preview", List.of(preview.conflictCount(), preview.counts()), List.of(conflicts, counts));
        if (conflicts > 0 && rule == OnConflict.FAIL) {
            assertThatThrownBy(() -> store.merge(Ref.name(source), rule, on(target)))
                    .isInstanceOf(ConflictException.class);
        } else {
            log.expect("counts", store.merge(Ref.name(source), rule, on(target)).counts(), counts);
            branches.put(target, merged);
            mergeBase = HistoryTable.copy(branches.get(source));
        }
        check(head(target));
    }

    private void compact() {
        String branch = anyBranch();
        step("compact", branch);
        rig.store(branch).compact(on(branch));
        check(head(branch));
    }

    private void rescale() {
        String branch = anyBranch();
        step("rescale", branch);
        rig.store(branch).rescale(rig.anyShardCount(), on(branch));
        check(head(branch));
    }

    private void cleanup() {
        step("cleanup");
        rig.store().cleanup(new Retention(1 + random.nextInt(3), Duration.ZERO));
        check(Proof.pick(random, tags.values()));
    }

    private void takeOver() {
        step("take over");
        head(rig.branch());
        List<HistoryTable> lost = HistoryTable.copy(liveTables());
        for (int i = 0; i < 20; i++) {
            writes.write(rig.writer(), lost, rig.now());
        }
        rig.takeOver();
    }

    private void verify() {
        cleanup();
        step("verify");
        log.expect("problems", rig.store().verify().problems(), List.of());
    }
}
