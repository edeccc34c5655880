/** YCSB's bindings for a live Cairn table and for plain RocksDB. */
@NullMarked
package dev.cairn.jmh.ycsb;

import org.jspecify.annotations.NullMarked;
