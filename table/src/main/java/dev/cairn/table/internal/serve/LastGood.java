package dev.cairn.table.internal.serve;

import dev.cairn.errors.CairnException;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.format.CachedVersion;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.objects.Envelope;
import dev.cairn.table.ReaderOptions;
import dev.cairn.table.internal.read.OpenVersion;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.util.Optional;

/** The metadata of the version whose files are in a following reader's cache directory, so that it can start from those alone. */
public final class LastGood {
    private static final String FILE = "version";

    private LastGood() {}

    /** What an earlier reader of the same store and name left, unless that is damaged. */
    public static Optional<CachedVersion> load(String location, ReaderOptions options) {
        return options.store()
                .cacheDirectory()
                .map(directory -> directory.resolve(FILE))
                .filter(Files::exists)
                .flatMap(file -> {
                    try {
                        return Optional.of(Envelope.CACHED_VERSION.unwrap(
                                file.toString(), Files.readAllBytes(file), CachedVersion.parser()));
                    } catch (IOException | CairnException e) {
                        System.getLogger(LastGood.class.getName()).log(Level.WARNING, "ignoring " + file, e);
                        return Optional.empty();
                    }
                })
                .filter(cached -> cached.getLocation().equals(location)
                        && cached.getBranch().equals(options.at().toString()));
    }

    static void save(String location, ReaderOptions options, OpenVersion version) {
        options.store().cacheDirectory().ifPresent(directory -> {
            Repository repository = version.context().repository();
            CachedVersion.Builder cached = CachedVersion.newBuilder()
                    .setLocation(location)
                    .setBranch(options.at().toString())
                    .setRoot(repository.identity())
                    .setVersion(version.manifest());
            version.manifest().getShardsList().stream()
                    .filter(ShardEntry::hasSnapshot)
                    .forEach(shard -> version.snapshots().stream()
                            .filter(snapshot -> snapshot.getFirstBucket() == shard.getFirstBucket())
                            .forEach(snapshot ->
                                    cached.putSnapshots(shard.getSnapshot().getName(), snapshot)));
            version.manifest()
                    .getStamps()
                    .getFilesList()
                    .forEach(file -> cached.putStampFiles(file.getName(), repository.stampFile(file)));
            LocalFiles.replace(directory.resolve(FILE), Envelope.CACHED_VERSION.wrap(cached.build()));
        });
    }
}
