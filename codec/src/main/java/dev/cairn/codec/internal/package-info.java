/** Key and row bytes, and the binding of records to them. The layouts are specified in {@code docs/formats.md}. */
@NullMarked
package dev.cairn.codec.internal;

import org.jspecify.annotations.NullMarked;
