package dev.cairn.jmh.compare;

import java.nio.file.Path;
import java.util.Locale;

/** An engine that Cairn is compared with. */
public enum Peer {
    ROCKSDB;

    /** Loads so many rows into a new directory. */
    Contender open(Path directory, int rows) {
        return switch (this) {
            case ROCKSDB -> new TunedRocks(directory, rows);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
