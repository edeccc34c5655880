package dev.cairn.jmh.engines;

import dev.cairn.jmh.common.Variant;
import dev.cairn.kv.internal.LocalFiles;
import java.nio.file.Path;
import java.util.Locale;

/** An engine that Cairn is compared with. */
public enum Peer {
    ROCKSDB,
    ROCKSDB_DEFAULT,
    LMDB,
    SQLITE,
    MVSTORE;

    /** Opens a directory, and loads so many rows into it in key order if it is new. */
    public Contender.Writable open(Path directory, Variant variant, int rows) {
        boolean fresh = !directory.toFile().exists();
        LocalFiles.createDirectories(directory);
        RawPeer peer = switch (this) {
            case ROCKSDB, ROCKSDB_DEFAULT -> Rocks.open(directory, variant, rows, this == ROCKSDB);
            case LMDB -> new Lmdb(directory, variant, rows);
            case SQLITE -> new Sqlite(directory, variant, rows);
            case MVSTORE -> new MvStore(directory, variant, rows);
        };
        if (fresh) {
            peer.load(rows);
        }
        return peer;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
