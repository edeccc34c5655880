package dev.cairn.table;

/** A moving name for a version. Its id never changes. Immutable. */
public record Branch(String id, String name, long head, boolean hidden, boolean frozen) {}
