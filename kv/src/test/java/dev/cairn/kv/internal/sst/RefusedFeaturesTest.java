package dev.cairn.kv.internal.sst;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.errors.NewerFormatException;
import dev.cairn.kv.internal.LocalFiles;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.IndexType;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/** Files that RocksDB can write and Cairn never does are refused by name, before they can be published. */
class RefusedFeaturesTest {
    private static final byte[] A = {'a'};
    private static final byte[] B = {'b'};

    @TempDir
    Path directory;

    private interface Writes {
        void to(RocksDB db) throws RocksDBException;
    }

    @BeforeAll
    static void load() {
        RocksDB.loadLibrary();
    }

    @Test
    void rangeTombstones() throws RocksDBException {
        refused("range tombstones", table(), CompressionType.NO_COMPRESSION, db -> db.deleteRange(A, B));
    }

    @Test
    void mergeOperands() throws RocksDBException {
        refused("merge operands", table(), CompressionType.NO_COMPRESSION, db -> db.merge(A, B));
    }

    @Test
    void singleDeletes() throws RocksDBException {
        refused("entries of kind 7", table(), CompressionType.NO_COMPRESSION, db -> db.singleDelete(A));
    }

    @Test
    void anotherCompression() throws RocksDBException {
        refused("compression type 7", table(), CompressionType.ZSTD_COMPRESSION, db -> {});
    }

    @Test
    void aPartitionedIndex() throws RocksDBException {
        refused(
                "block index",
                table().setIndexType(IndexType.kTwoLevelIndexSearch),
                CompressionType.NO_COMPRESSION,
                db -> {});
    }

    @Test
    void aNewerFormat() throws RocksDBException {
        refused("SST format 7", table().setFormatVersion(7), CompressionType.NO_COMPRESSION, db -> {});
    }

    private static BlockBasedTableConfig table() {
        return new BlockBasedTableConfig().setFormatVersion(6).setEnableIndexCompression(false);
    }

    private void refused(String feature, BlockBasedTableConfig table, CompressionType compression, Writes writes)
            throws RocksDBException {
        try (Options options = new Options()
                        .setCreateIfMissing(true)
                        .setTableFormatConfig(table)
                        .setCompressionType(compression)
                        .setMergeOperatorName("stringappend");
                RocksDB db = RocksDB.open(options, directory.toString());
                FlushOptions flush = new FlushOptions().setWaitForFlush(true)) {
            db.put(B, new byte[1000]);
            writes.to(db);
            db.flush(flush);
        }
        Path sst = LocalFiles.list(directory).stream()
                .filter(file -> file.toString().endsWith(".sst"))
                .findFirst()
                .orElseThrow();
        assertThatThrownBy(() -> HashIndexWriter.write(sst, OpenRuns.indexOf(sst)))
                .isInstanceOf(NewerFormatException.class)
                .hasMessageContainingAll(sst.toString(), feature);
    }
}
