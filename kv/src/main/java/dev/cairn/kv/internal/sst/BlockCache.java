package dev.cairn.kv.internal.sst;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The decompressed blocks of files in the size layout, on the heap and bounded in bytes. */
public final class BlockCache {
    private final long capacity;

    /** Made on first use: most readers never meet a compressed block. */
    private volatile @Nullable Cache<Long, byte[]> blocks;

    private final AtomicInteger files = new AtomicInteger();

    public BlockCache(long capacity) {
        this.capacity = capacity;
    }

    /** The base of one open file's keys, to which a block's number is added. */
    long newFile() {
        return (long) files.incrementAndGet() << 32;
    }

    Cache<Long, byte[]> blocks() {
        Cache<Long, byte[]> known = blocks;
        return known != null ? known : create();
    }

    private synchronized Cache<Long, byte[]> create() {
        Cache<Long, byte[]> known = blocks;
        if (known == null) {
            known = Caffeine.newBuilder()
                    .maximumWeight(capacity)
                    .executor(Runnable::run)
                    .weigher((Long key, byte[] block) -> block.length + 96)
                    .build();
            blocks = known;
        }
        return known;
    }
}
