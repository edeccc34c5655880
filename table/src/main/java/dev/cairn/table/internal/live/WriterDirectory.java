package dev.cairn.table.internal.live;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.cairn.errors.ConflictException;
import dev.cairn.errors.CorruptionException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.kv.internal.ProcessLock;
import dev.cairn.kv.internal.Resources;
import dev.cairn.snapshot.internal.format.TableEntry;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.snapshot.internal.objects.Envelope;
import dev.cairn.snapshot.internal.objects.ObjectName;
import dev.cairn.table.BucketRange;
import dev.cairn.table.internal.format.ShardState;
import dev.cairn.table.internal.format.WriterState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A writer's local directory: its lock, its state file, and one database for each shard. The publish lock guards it. */
final class WriterDirectory implements AutoCloseable {
    private static final String STATE = "writer.state";
    private static final Pattern DATABASE = Pattern.compile("shard-\\d+-[0-9a-f]{16}");

    final Path path;
    private final ProcessLock lock;
    private WriterState saved;

    WriterDirectory(Path directory, String storeId, String branchId) {
        this.path = directory.toAbsolutePath();
        this.lock = LocalFiles.io("lock " + path, () -> {
            ProcessLock taken =
                    ProcessLock.tryLock(LocalFiles.createDirectories(path).resolve("writer.lock"));
            if (taken == null) {
                throw new ConflictException("another writer has " + path + " open");
            }
            return taken;
        });
        this.saved = Resources.orClose(List.of(lock), () -> load(path, storeId, branchId));
    }

    private static WriterState load(Path path, String storeId, String branchId) {
        Path file = path.resolve(STATE);
        List<Path> databases = LocalFiles.list(path).stream()
                .filter(entry ->
                        DATABASE.matcher(entry.getFileName().toString()).matches())
                .toList();
        if (!Files.exists(file)) {
            if (!databases.isEmpty()) {
                throw new CorruptionException(
                        file.toString(),
                        "the file is missing, and the databases beside it may hold unpublished writes");
            }
            WriterState fresh = WriterState.newBuilder()
                    .setOwner(ObjectName.randomId())
                    .setStoreId(storeId)
                    .setBranchId(branchId)
                    .build();
            LocalFiles.replace(file, Envelope.WRITER_STATE.wrap(fresh));
            return fresh;
        }
        WriterState state = Envelope.WRITER_STATE.unwrap(
                file.toString(), LocalFiles.io("read " + file, () -> Files.readAllBytes(file)), WriterState.parser());
        if (!state.getStoreId().equals(storeId) || !state.getBranchId().equals(branchId)) {
            throw new InvalidInputException(path + " belongs to a writer of another "
                    + (state.getStoreId().equals(storeId) ? "branch" : "store"));
        }
        // Each name becomes a path that may be deleted.
        if (!state.getShardsList().stream()
                .allMatch(shard -> DATABASE.matcher(shard.getDirectory()).matches())) {
            throw new CorruptionException(file.toString(), "it names a directory that is no shard's");
        }
        // A database that the state does not name was being restored, or had been replaced, when its process died.
        databases.stream()
                .filter(entry ->
                        state.getShardsList().stream().noneMatch(shard -> entry.endsWith(shard.getDirectory())))
                .forEach(LocalFiles::delete);
        return state;
    }

    WriterState state() {
        return saved;
    }

    String newDatabaseName(BucketRange buckets) {
        return "shard-" + buckets.first() + "-" + ObjectName.randomId();
    }

    /** The tables as the writer last knew them. */
    List<TableEntry> tables() {
        List<TableEntry> tables = new ArrayList<>();
        for (ByteString bytes : saved.getTablesList()) {
            try {
                tables.add(TableEntry.parseFrom(bytes));
            } catch (InvalidProtocolBufferException e) {
                throw new CorruptionException(path.resolve(STATE).toString(), "a table cannot be parsed", e);
            }
        }
        return tables;
    }

    /** Records shards in the place of any whose buckets they share, and the version that the writer has seen. */
    void save(Version version, List<LocalShard> shards) {
        List<ShardState> others = saved.getShardsList().stream()
                .filter(other -> shards.stream()
                        .noneMatch(shard -> shard.buckets.first() < other.getEndBucket()
                                && other.getFirstBucket() < shard.buckets.end()))
                .toList();
        write(saved.toBuilder()
                .setVersion(version.getEntry().getNumber())
                .clearTables()
                .addAllTables(version.getTablesList().stream()
                        .map(TableEntry::toByteString)
                        .toList())
                .clearShards()
                .addAllShards(others)
                .addAllShards(shards.stream().map(LocalShard::mark).toList())
                .build());
    }

    /** Moves a closing shard's unpublished writes out of its log, where the loss of the last ones would not show. */
    void seal(LocalShard shard) {
        for (int i = 0; i < saved.getShardsCount(); i++) {
            if (shard.path.endsWith(saved.getShards(i).getDirectory()) && shard.hasUnpublished()) {
                shard.db.flush();
                write(saved.toBuilder().setShards(i, shard.mark()).build());
            }
        }
    }

    /** Forgets a shard, and then deletes its database, which must be closed. */
    void discard(ShardState shard) {
        write(saved.toBuilder()
                .clearShards()
                .addAllShards(saved.getShardsList().stream()
                        .filter(other -> !other.getDirectory().equals(shard.getDirectory()))
                        .toList())
                .build());
        LocalFiles.delete(path.resolve(shard.getDirectory()));
    }

    private void write(WriterState state) {
        if (!state.equals(saved)) {
            LocalFiles.replace(path.resolve(STATE), Envelope.WRITER_STATE.wrap(state));
            saved = state;
        }
    }

    @Override
    public void close() {
        lock.close();
    }
}
