/**
 * The API of types, schemas, keys and generic rows. Nothing here needs closing, and all but the schema builder is
 * immutable and may be shared between threads.
 */
@NullMarked
package dev.cairn.codec;

import org.jspecify.annotations.NullMarked;
