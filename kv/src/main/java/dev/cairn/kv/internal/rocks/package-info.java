/** Live RocksDB behind a guard. This is the only package that imports {@code org.rocksdb}, and no reader loads it. */
@NullMarked
package dev.cairn.kv.internal.rocks;

import org.jspecify.annotations.NullMarked;
