package dev.cairn.table.internal.catalog;

import dev.cairn.snapshot.internal.Micros;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.LogEntry;
import dev.cairn.snapshot.internal.format.RowCounts;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.TableEntry;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.snapshot.internal.format.VersionOrBuilder;
import dev.cairn.table.BucketRange;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.ShardSnapshot;
import dev.cairn.table.VersionInfo;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;

/** A version's manifest, as users see it. */
public record StoredVersion(Version manifest) implements VersionInfo {
    @Override
    public long number() {
        return manifest.getEntry().getNumber();
    }

    @Override
    public List<Long> parents() {
        return List.copyOf(manifest.getEntry().getParentsList());
    }

    @Override
    public Instant time() {
        return Micros.toInstant(manifest.getEntry().getTime());
    }

    @Override
    public String mode() {
        return manifest.getMode();
    }

    @Override
    public String commitId() {
        return manifest.getEntry().getCommitId();
    }

    @Override
    public String message() {
        return manifest.getMessage();
    }

    @Override
    public String producer() {
        return manifest.getProducer();
    }

    @Override
    public Map<String, String> inputs() {
        return Collections.unmodifiableMap(new TreeMap<>(manifest.getInputsMap()));
    }

    @Override
    public Optional<ChangeCounts> counts() {
        return counts(manifest.getEntry());
    }

    public static Optional<ChangeCounts> counts(LogEntry entry) {
        RowCounts counts = entry.getCounts();
        return entry.hasCounts()
                ? Optional.of(new ChangeCounts(counts.getInserted(), counts.getUpdated(), counts.getDeleted()))
                : Optional.empty();
    }

    @Override
    public List<VersionInfo.TableInfo> tables() {
        return manifest.getTablesList().stream()
                .map(table -> new VersionInfo.TableInfo(
                        table.getName(),
                        table.hasRows() ? OptionalLong.of(table.getRows()) : OptionalLong.empty(),
                        table.getChanged()))
                .toList();
    }

    @Override
    public List<VersionInfo.ShardInfo> shards() {
        return manifest.getShardsList().stream()
                .map(shard -> new VersionInfo.ShardInfo(
                        range(shard),
                        shard.hasSnapshot() ? Optional.of(shard.getSnapshot().getName()) : Optional.empty(),
                        shard.hasProgress() ? Optional.of(shard.getProgress()) : Optional.empty()))
                .toList();
    }

    public static BucketRange range(ShardEntry shard) {
        return new BucketRange(shard.getFirstBucket(), shard.getEndBucket());
    }

    public static BucketRange range(Snapshot snapshot) {
        return new BucketRange(snapshot.getFirstBucket(), snapshot.getEndBucket());
    }

    public static Optional<TableEntry> table(VersionOrBuilder version, int id) {
        return version.getTablesList().stream()
                .filter(table -> table.getId() == id)
                .findFirst();
    }

    public static ShardSnapshot describe(String id, Snapshot snapshot) {
        return new ShardSnapshot(
                id,
                range(snapshot),
                Micros.toInstant(snapshot.getTime()),
                snapshot.getTablesList().stream().map(TableEntry::getName).toList(),
                Snapshots.files(snapshot).mapToLong(FileRef::getLength).sum(),
                snapshot.hasProgress() ? snapshot.getProgress() : null);
    }

    @Override
    public String toString() {
        return "version " + number() + " (" + mode() + ", " + time() + ")";
    }
}
