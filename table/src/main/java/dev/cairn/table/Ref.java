package dev.cairn.table;

import java.io.Serializable;
import java.time.Instant;

/** A way to name a version. Immutable. */
public sealed interface Ref extends Serializable {
    /** The head of the branch that every store has. */
    Ref MAIN = new Name("main");

    /** A version by number. Version 0 is the empty one that every store starts with. */
    static Ref version(long number) {
        return new Numbered(number);
    }

    /** A tag, or a branch's head. */
    static Ref name(String name) {
        return new Name(name);
    }

    /** The newest version in a branch's line that was committed at or before an instant. */
    static Ref asOf(String branch, Instant time) {
        return new AsOf(branch, time);
    }

    /** See {@link Ref#version}. */
    record Numbered(long number) implements Ref {}

    /** See {@link Ref#name}. */
    record Name(String name) implements Ref {}

    /** See {@link Ref#asOf}. */
    record AsOf(String branch, Instant time) implements Ref {}
}
