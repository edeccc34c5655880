package dev.cairn.table.internal.read;

import dev.cairn.codec.internal.BadValue;
import dev.cairn.codec.internal.KeyCodec;
import dev.cairn.codec.internal.Limits;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.kv.internal.Slice;
import dev.cairn.table.internal.catalog.TableDef;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;

/** Where a scan stopped: in URL-safe Base64, a format byte, the query's hash, the scope, the last key and a CRC32C. */
public record PageToken(long query, long scope, byte[] key) {
    private static final byte FORMAT = 1;
    private static final int OVERHEAD = 1 + 2 * Long.BYTES + Integer.BYTES;

    String format() {
        ByteBuffer out = ByteBuffer.allocate(OVERHEAD + key.length)
                .put(FORMAT)
                .putLong(query)
                .putLong(scope)
                .put(key);
        return Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(out.putInt(LocalFiles.crc32c(out.array(), 0, out.position()))
                        .array());
    }

    public static PageToken parse(String text) {
        byte[] bytes;
        try {
            bytes = text.length() > 2 * Limits.KEY_BYTES
                    ? new byte[0]
                    : Base64.getUrlDecoder().decode(text);
        } catch (IllegalArgumentException e) {
            throw new InvalidInputException(BadValue.show(text) + " is not a paging token", e);
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        int end = bytes.length - Integer.BYTES;
        if (bytes.length < OVERHEAD || in.get() != FORMAT || in.getInt(end) != LocalFiles.crc32c(bytes, 0, end)) {
            throw new InvalidInputException(BadValue.show(text) + " is not a paging token");
        }
        return new PageToken(in.getLong(), in.getLong(), Arrays.copyOfRange(bytes, in.position(), end));
    }

    /** Tokens pass through clients' hands, so even one that checks out is never allowed to lead outside its query. */
    void check(TableDef table, long expectedQuery, long expectedScope, KeyRange range) {
        if (query != expectedQuery
                || (key.length > 0
                        && (key.length < KeyCodec.BUCKET_BYTES || range.locate(new Slice().set(key)) != 0))) {
            throw new InvalidInputException("the paging token belongs to another query than this scan of " + table);
        }
        if (scope != expectedScope) {
            throw new InvalidInputException("the paging token belongs to " + describe(scope) + ", and this scan of "
                    + table + " reads " + describe(expectedScope));
        }
    }

    private static String describe(long scope) {
        return scope >= 0
                ? "version " + scope
                : scope == TableState.LIVE ? "the live table" : "uncommitted state " + Long.toHexString(scope);
    }
}
