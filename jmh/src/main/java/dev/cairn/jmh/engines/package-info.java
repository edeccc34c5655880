/** Cairn and its peers behind one interface, each through its fastest sensible API. */
@NullMarked
package dev.cairn.jmh.engines;

import org.jspecify.annotations.NullMarked;
