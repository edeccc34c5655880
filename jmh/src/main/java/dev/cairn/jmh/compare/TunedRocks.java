package dev.cairn.jmh.compare;

import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.RawCodec;
import dev.cairn.jmh.common.Summary;
import dev.cairn.jmh.common.Tally;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DataBlockIndexType;
import org.rocksdb.EnvOptions;
import org.rocksdb.HyperClockCache;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.SstFileWriter;

/**
 * RocksDB through JNI, set up for the fastest reads: uncompressed, fully compacted, with Bloom filters, a hash index in each
 * block and every block cached. It reads into preallocated arrays, and reuses one iterator.
 */
final class TunedRocks implements Contender {
    /** Over twice what a row takes in the cache, so that no shard of it evicts. */
    private static final long CACHE_BYTES_PER_ROW = 512;

    static {
        RocksDB.loadLibrary();
    }

    private final RawCodec codec = new RawCodec();
    private final byte[] key = new byte[64];
    private final byte[] value = new byte[256];
    private final BloomFilter filter = new BloomFilter(10);
    private final ReadOptions reads = new ReadOptions();
    private final HyperClockCache cache;
    private final Options options;
    private final RocksDB db;
    private final RocksIterator iterator;

    TunedRocks(Path directory, int rows) {
        cache = new HyperClockCache(Math.max(64 << 20, CACHE_BYTES_PER_ROW * rows), 0, -1, false);
        options = new Options();
        options.setCreateIfMissing(true)
                .setCompressionType(CompressionType.NO_COMPRESSION)
                .setMemtablePrefixBloomSizeRatio(0.1)
                .setMemtableWholeKeyFiltering(true)
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setBlockCache(cache)
                        .setFilterPolicy(filter)
                        .setDataBlockIndexType(DataBlockIndexType.kDataBlockBinaryAndHash)
                        .setBlockRestartInterval(1));
        try {
            db = RocksDB.open(options, directory.toString());
            load(directory.resolve("load").toString(), rows);
        } catch (RocksDBException e) {
            throw failed(e);
        }
        iterator = db.newIterator(reads);
    }

    private void load(String file, int rows) throws RocksDBException {
        try (EnvOptions env = new EnvOptions();
                SstFileWriter writer = new SstFileWriter(env, options);
                IngestExternalFileOptions ingest = new IngestExternalFileOptions();
                CompactRangeOptions compact = new CompactRangeOptions()) {
            writer.open(file);
            for (int row : codec.inKeyOrder(rows)) {
                writer.put(codec.key(row), codec.value(Orders.row(row, 0)));
            }
            writer.finish();
            db.ingestExternalFile(List.of(file), ingest.setMoveFiles(true));
            compact.setBottommostLevelCompaction(CompactRangeOptions.BottommostLevelCompaction.kForce);
            db.compactRange(db.getDefaultColumnFamily(), null, null, compact);
        }
    }

    @Override
    public @Nullable Summary get(int tenant, long id) {
        try {
            int length = db.get(reads, codec.key(tenant, id), value);
            return length == RocksDB.NOT_FOUND ? null : codec.decode(value, length);
        } catch (RocksDBException e) {
            throw failed(e);
        }
    }

    @Override
    public void multiGet(int[] rows, @Nullable Summary[] found) {
        List<byte[]> keys = new ArrayList<>(rows.length);
        for (int row : rows) {
            keys.add(codec.key(row));
        }
        try {
            List<byte[]> values = db.multiGetAsList(reads, keys);
            for (int i = 0; i < rows.length; i++) {
                byte[] bytes = values.get(i);
                found[i] = bytes == null ? null : codec.decode(bytes, bytes.length);
            }
        } catch (RocksDBException e) {
            throw failed(e);
        }
    }

    @Override
    public void scan(int tenant, int limit, Tally tally) {
        byte[] prefix = codec.prefix(tenant);
        iterator.seek(prefix);
        for (int i = 0; i < limit && iterator.isValid() && startsWith(prefix); i++, iterator.next()) {
            tally.add(codec.decode(value, iterator.value(value)));
        }
    }

    private boolean startsWith(byte[] prefix) {
        return iterator.key(key) >= prefix.length && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length);
    }

    @Override
    public void scanAll(Tally tally) {
        for (iterator.seekToFirst(); iterator.isValid(); iterator.next()) {
            tally.add(codec.decode(value, iterator.value(value)));
        }
    }

    private static IllegalStateException failed(RocksDBException cause) {
        return new IllegalStateException("RocksDB failed", cause);
    }

    @Override
    public void close() {
        iterator.close();
        db.close();
        options.close();
        reads.close();
        filter.close();
        cache.close();
    }
}
