/** A Java reader of RocksDB's SST files, and the hash index beside each. It uses no native code. */
@NullMarked
package dev.cairn.kv.internal.sst;

import org.jspecify.annotations.NullMarked;
