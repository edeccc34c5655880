package dev.cairn.codec.internal;

import dev.cairn.codec.Key;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The implementation of {@link Key}. */
public final class EncodedKey implements Key {
    final KeyCodec codec;
    final byte[] bytes;

    EncodedKey(KeyCodec codec, byte[] bytes) {
        this.codec = codec;
        this.bytes = bytes;
    }

    /** The key's own array, which nobody may change. */
    public byte[] bytes() {
        return bytes;
    }

    @Override
    public int bucket() {
        return KeyCodec.bucket(bytes, 0);
    }

    @Override
    public List<Object> parts() {
        return codec.decode(bytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof EncodedKey key && codec.sameTable(key.codec) && Arrays.equals(bytes, key.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return parts().stream().map(BadValue::show).collect(Collectors.joining(", ", "(", ")"));
    }
}
