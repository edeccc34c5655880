/** The comparison of Cairn with its peers, timed by JMH in interleaved rounds. */
@NullMarked
package dev.cairn.jmh.compare;

import org.jspecify.annotations.NullMarked;
