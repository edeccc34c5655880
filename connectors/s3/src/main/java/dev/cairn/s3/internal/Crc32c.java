package dev.cairn.s3.internal;

import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.snapshot.internal.objects.ObjectStore.Checksum;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/** CRC32C checksums, and S3's form of them: four big-endian bytes in Base64. */
final class Crc32c {
    private static final Pattern ENCODED = Pattern.compile("[A-Za-z0-9+/]{6}==");

    private Crc32c() {}

    static int of(byte[] bytes) {
        return LocalFiles.crc32c(bytes, 0, bytes.length);
    }

    static Checksum of(InputStream in) throws IOException {
        CRC32C crc = new CRC32C();
        long length = new CheckedInputStream(in, crc).transferTo(OutputStream.nullOutputStream());
        return new Checksum(length, (int) crc.getValue());
    }

    static String encode(int crc) {
        return Base64.getEncoder()
                .encodeToString(ByteBuffer.allocate(Integer.BYTES).putInt(crc).array());
    }

    /** Empty for any other form, such as a checksum of parts' checksums, which ends in their count. */
    static OptionalInt decode(@Nullable String header) {
        return header != null && ENCODED.matcher(header).matches()
                ? OptionalInt.of(
                        ByteBuffer.wrap(Base64.getDecoder().decode(header)).getInt())
                : OptionalInt.empty();
    }
}
