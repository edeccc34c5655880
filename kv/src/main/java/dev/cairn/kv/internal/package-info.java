/** Ordered bytes: the read contract that live RocksDB and the Java SST reader both meet. */
@NullMarked
package dev.cairn.kv.internal;

import org.jspecify.annotations.NullMarked;
