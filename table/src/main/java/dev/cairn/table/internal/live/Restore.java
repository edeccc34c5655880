package dev.cairn.table.internal.live;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cairn.errors.CorruptionException;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.kv.internal.Resources;
import dev.cairn.kv.internal.Scratch;
import dev.cairn.kv.internal.rocks.Mutation;
import dev.cairn.kv.internal.rocks.RocksShard;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.CheckpointFile;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.snapshot.internal.format.SstEntry;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.format.ShardState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Makes a new database from a shard snapshot: it opens the checkpoint, and ingests the built runs on top. */
final class Restore {
    private static final Pattern LOCAL_NAME = Pattern.compile("CURRENT|MANIFEST-\\d+|\\d+\\.sst");

    private final Repository repository;
    private final WriterDirectory directory;

    /** Files that an earlier database here has already, by object name. */
    private final Map<String, Path> nearby = new HashMap<>();

    Restore(Repository repository, WriterDirectory directory, List<LocalShard> earlier) {
        this.repository = repository;
        this.directory = directory;
        earlier.forEach(shard -> shard.uploaded()
                .forEach((local, file) -> nearby.put(file.getSst().getName(), shard.path.resolve(local))));
    }

    LocalShard run(ShardEntry entry, Catalog catalog, int siblings) {
        Snapshot snapshot = repository.snapshot(entry);
        ShardState.Builder state = ShardState.newBuilder()
                .setFirstBucket(entry.getFirstBucket())
                .setEndBucket(entry.getEndBucket())
                .setDirectory(directory.newDatabaseName(StoredVersion.range(entry)))
                .setBaseReplaced(entry.getReplaced());
        Path path = LocalFiles.createDirectories(directory.path.resolve(state.getDirectory()));
        Deque<AutoCloseable> undo = new ArrayDeque<>(List.of(() -> LocalFiles.delete(path)));
        return Resources.orClose(undo, () -> {
            fetchCheckpoint(snapshot, path);
            RocksShard db = RocksShard.open(path, siblings);
            undo.push(db);
            for (int table : db.tables()) {
                // A table that was replaced whole, or dropped, is still in the checkpoint.
                if (catalog.find(table) == null
                        || Snapshots.part(snapshot, table).getRunsList().stream()
                                .allMatch(Snapshots::isBuilt)) {
                    db.drop(table);
                }
            }
            for (TableDef table : catalog.tables()) {
                db.create(LocalShard.family(table));
                List<SortedRun> built = Snapshots.part(snapshot, table.id()).getRunsList().stream()
                        .filter(Snapshots::isBuilt)
                        .toList();
                for (int oldest = built.size() - 1; oldest >= 0; oldest--) {
                    ingest(db, path, table, built.get(oldest), state);
                }
            }
            db.write(
                    List.of(new Mutation(
                            Mutation.NOTES,
                            LocalShard.PROGRESS,
                            entry.hasProgress() ? entry.getProgress().getBytes(UTF_8) : null)),
                    true);
            state.getBaseBuilder().setName(entry.getSnapshot().getName()).setSequence(db.sequence());
            return new LocalShard(state.build(), path, db);
        });
    }

    private void fetchCheckpoint(Snapshot snapshot, Path path) {
        Snapshots.ssts(snapshot)
                .filter(file -> !file.getLocalName().isEmpty())
                .forEach(file -> fetch(file.getSst(), local(path, file.getLocalName())));
        for (CheckpointFile file : snapshot.getCheckpointList()) {
            if (file.hasFile()) {
                fetch(file.getFile(), local(path, file.getLocalName()));
            } else {
                LocalFiles.replace(
                        local(path, file.getLocalName()), file.getInline().toByteArray());
            }
        }
    }

    private Path local(Path database, String name) {
        if (!LOCAL_NAME.matcher(name).matches()) {
            throw new CorruptionException(
                    repository.store().location(), "a snapshot names the local file '" + name + "'");
        }
        return database.resolve(name);
    }

    private void fetch(FileRef file, Path target) {
        Path known = nearby.get(file.getName());
        if (known == null || !link(target, known)) {
            repository.objects().download(file, target);
            LocalFiles.io("sync " + target, () -> {
                LocalFiles.sync(target);
                return target;
            });
        }
    }

    private static boolean link(Path link, Path existing) {
        try {
            Files.createLink(link, existing);
            return true;
        } catch (IOException | UnsupportedOperationException e) {
            return false; // Compaction has taken the file, or the file system has no links.
        }
    }

    /** RocksDB renames what it ingests. A second link to each file tells its new name, so that it is not uploaded again. */
    private void ingest(RocksShard db, Path database, TableDef table, SortedRun run, ShardState.Builder state) {
        try (Scratch scratch = Scratch.in(directory.path)) {
            List<Path> files = new ArrayList<>();
            Map<Path, String> objects = new HashMap<>();
            for (SstEntry entry : run.getFilesList()) {
                Path file = scratch.newPath(".sst");
                fetch(entry.getSst(), file);
                files.add(file);
                Path twin = scratch.newPath(".sst");
                if (link(twin, file)) {
                    objects.put(twin, entry.getSst().getName());
                }
            }
            db.ingest(table.id(), files);
            for (Path local : LocalFiles.list(database)) {
                objects.forEach((twin, object) -> {
                    if (isSameFile(local, twin)) {
                        state.putIngested(local.getFileName().toString(), object);
                    }
                });
            }
        }
    }

    private static boolean isSameFile(Path a, Path b) {
        try {
            return Files.isSameFile(a, b);
        } catch (IOException e) {
            return false; // Compaction has taken it.
        }
    }
}
