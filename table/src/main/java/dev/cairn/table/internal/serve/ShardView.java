package dev.cairn.table.internal.serve;

import dev.cairn.errors.VersionExpiredException;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.LogEntry;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.StampMap;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.ShardReader;
import dev.cairn.table.ShardSnapshot;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.StampIndex;
import dev.cairn.table.internal.lineage.StampMaps;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.StoreContext;
import java.util.List;
import java.util.function.LongUnaryOperator;

/** The implementation of {@link ShardReader}. */
public final class ShardView extends HeldTables implements ShardReader {
    private final StoreContext context;
    private final ShardSnapshot snapshot;

    private ShardView(OpenVersion version, ShardSnapshot snapshot) {
        super(version);
        this.context = version.context();
        this.snapshot = snapshot;
    }

    /** Takes over the context once it returns. */
    public static ShardReader open(StoreContext context, String id) {
        Repository repository = context.repository();
        Snapshot snapshot = repository.snapshot(Snapshots.require(repository, id));
        Version.Builder version = Version.newBuilder()
                .addAllTables(snapshot.getTablesList())
                .setEntry(LogEntry.newBuilder().setTime(snapshot.getTime()));
        boolean lineage =
                context.catalog(snapshot.getTablesList()).tables().stream().anyMatch(TableDef::lineage);
        LongUnaryOperator versions =
                context.versions(lineage ? publishedStamps(repository) : StampMap.getDefaultInstance());
        OpenVersion opened = context.openUncommitted(version.build(), List.of(snapshot), id, versions);
        // No lease can name a snapshot, so all its files are taken hold of at once.
        StampIndex.preload(versions);
        opened.files().load(false);
        return new ShardView(opened, StoredVersion.describe(id, snapshot));
    }

    /** A snapshot belongs to no one version, so its stamps are looked up in what the branches know now. */
    private static StampMap publishedStamps(Repository repository) {
        for (int attempt = 1; ; attempt++) {
            Root root = repository.root();
            StampMap.Builder stamps = StampMap.newBuilder();
            try {
                root.getBranchesList()
                        .forEach(branch -> StampMaps.join(
                                stamps,
                                repository.version(root, branch.getHead()).getStamps()));
                return stamps.build();
            } catch (VersionExpiredException e) {
                // A head was superseded and cleaned up between the two reads.
                if (attempt == 10) {
                    throw e;
                }
            }
        }
    }

    @Override
    public ShardSnapshot snapshot() {
        return snapshot;
    }

    @Override
    public void close() {
        super.close();
        context.close();
    }
}
