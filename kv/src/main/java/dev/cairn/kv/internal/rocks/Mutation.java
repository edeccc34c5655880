package dev.cairn.kv.internal.rocks;

import org.jspecify.annotations.Nullable;

/** A put, or a delete if {@code value} is null. Table {@link #NOTES} holds the shard's own notes. */
public record Mutation(int table, byte[] key, byte @Nullable [] value) {
    public static final int NOTES = 0;
}
