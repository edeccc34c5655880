/** Types, schemas, keys and generic rows. Every type here is immutable and may be shared between threads. */
@NullMarked
package dev.cairn.codec;

import org.jspecify.annotations.NullMarked;
