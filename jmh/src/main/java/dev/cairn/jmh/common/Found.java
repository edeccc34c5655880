package dev.cairn.jmh.common;

/** A row that was read, by the two fields that answers are checked with. */
public interface Found {
    long amount();

    String status();
}
