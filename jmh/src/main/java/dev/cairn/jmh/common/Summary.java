package dev.cairn.jmh.common;

/** The two fields of an {@link Order} that reads decode. */
public record Summary(long amount, String status) implements Found {}
