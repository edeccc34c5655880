/** The store: its root, log, commits, epochs, leases and cleanup. It knows no row, and holds schemas as opaque bytes. */
@NullMarked
package dev.cairn.snapshot.internal;

import org.jspecify.annotations.NullMarked;
