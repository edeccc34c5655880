package dev.cairn.codec.internal;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.cairn.codec.Column;
import dev.cairn.codec.Key;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.errors.CorruptionException;
import dev.cairn.errors.InvalidInputException;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Encodes one table's keys: two bytes of bucket, big-endian, then the key fields in their ordered encoding. */
public final class KeyCodec {
    public static final int BUCKET_BYTES = 2;

    private static final Hasher64 HASH = Hashing.xxh3_64();
    private static final int GUESSED_WIDTH = 24;

    private final String table;
    private final long tableUid;
    private final List<Column> columns;
    private final Type[] types;
    private final int bucketFields;
    private final int buckets;
    private final int capacity;

    /** {@code tableUid} tells this table's keys from those of every other table, in any store. */
    public KeyCodec(String table, long tableUid, Schema schema, int buckets) {
        this.table = table;
        this.tableUid = tableUid;
        this.columns = schema.keyColumns();
        this.types = columns.stream().map(Column::type).toArray(Type[]::new);
        this.bucketFields = schema.primaryKey().bucketKey().size();
        this.buckets = buckets;
        this.capacity = BUCKET_BYTES
                + Arrays.stream(types)
                        .mapToInt(FixedCodec::width)
                        .map(w -> w == 0 ? GUESSED_WIDTH : w)
                        .sum();
    }

    public int buckets() {
        return buckets;
    }

    public int bucketFields() {
        return bucketFields;
    }

    public EncodedKey key(@Nullable Object[] parts) {
        if (parts.length != types.length) {
            throw wrongCount(parts.length);
        }
        return new EncodedKey(this, encode(parts));
    }

    /** The bytes of a key's first fields. The bucket is left zero if they do not cover the bucket key. */
    public byte[] prefix(@Nullable Object[] parts) {
        if (parts.length > types.length) {
            throw wrongCount(parts.length);
        }
        return encode(parts);
    }

    private byte[] encode(@Nullable Object[] parts) {
        Sink out = new Sink(capacity, Limits.KEY_BYTES, "key");
        out.reserve(BUCKET_BYTES);
        for (int i = 0; i < parts.length; i++) {
            try {
                OrderedCodec.write(types[i], parts[i], out);
            } catch (BadValue e) {
                throw e.in(table, columns.get(i).name());
            }
            if (i + 1 == bucketFields) {
                long hash = HASH.hashBytesToLong(out.bytes(), BUCKET_BYTES, out.size() - BUCKET_BYTES);
                // The mask is the same remainder without a division.
                setBucket(out.bytes(), (int)
                        ((buckets & (buckets - 1)) == 0 ? (hash >>> 1) & (buckets - 1) : (hash >>> 1) % buckets));
            }
        }
        return out.toArray();
    }

    private InvalidInputException wrongCount(int found) {
        return new InvalidInputException("table '" + table + "' has " + types.length + " key fields "
                + columns.stream().map(Column::name).toList() + ", found " + found + " values");
    }

    /** The bytes of a key that a caller passed in, which must be one of this table's. */
    public byte[] bytes(Key key) {
        if (key instanceof EncodedKey encoded && encoded.codec.tableUid == tableUid) {
            return encoded.bytes;
        }
        requireNonNull(key, "key");
        throw new InvalidInputException("table '" + table + "' was given key " + key + " of another table"
                + (key instanceof EncodedKey encoded ? ", '" + encoded.codec.table + "'" : ""));
    }

    /** A key around bytes that were read from this table. The array is not copied. */
    public EncodedKey wrap(byte[] bytes) {
        return new EncodedKey(this, bytes);
    }

    boolean sameTable(KeyCodec other) {
        return tableUid == other.tableUid;
    }

    List<Object> decode(byte[] key) {
        try {
            Source in = new Source(key, BUCKET_BYTES, key.length);
            return Arrays.stream(types).map(type -> OrderedCodec.read(type, in)).toList();
        } catch (IndexOutOfBoundsException | DateTimeException | ArithmeticException e) {
            throw new CorruptionException("table '" + table + "'", "a key does not fit the schema", e);
        }
    }

    public static int bucket(byte[] key, int at) {
        return (key[at] & 0xFF) << 8 | (key[at + 1] & 0xFF);
    }

    public static void setBucket(byte[] key, int bucket) {
        key[0] = (byte) (bucket >>> 8);
        key[1] = (byte) bucket;
    }

    /** The least key of a bucket, which is also above every key of the bucket before. */
    public static byte[] bucketStart(int bucket) {
        byte[] key = new byte[BUCKET_BYTES];
        setBucket(key, bucket);
        return key;
    }
}
