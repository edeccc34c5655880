package dev.cairn.s3.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;

/** The bytes of an object that one request moves, numbered from 1. */
record Part(int number, long start, long length) {
    static final long USUAL_LENGTH = 8 << 20;

    /** S3's limit for one upload. */
    static final int MOST = 10_000;

    /** Parts that cover the bytes from {@code start} up to {@code end}. */
    static List<Part> split(long start, long end) {
        long length = Math.max(USUAL_LENGTH, (end - start + MOST - 1) / MOST);
        List<Part> parts = new ArrayList<>();
        for (long at = start; at < end; at += length) {
            parts.add(new Part(parts.size() + 1, at, Math.min(length, end - at)));
        }
        return parts;
    }

    String range() {
        return "bytes=" + start + "-" + (start + length - 1);
    }

    /** This part of a file. The stream needs no closing, and leaves the channel's position alone. */
    InputStream in(FileChannel file) {
        return new InputStream() {
            private long done;

            @Override
            public int read(byte[] into, int at, int wanted) throws IOException {
                if (done == length && wanted > 0) {
                    return -1;
                }
                int count = file.read(ByteBuffer.wrap(into, at, (int) Math.min(wanted, length - done)), start + done);
                if (count < 0) {
                    throw new IOException("the file became shorter while it was read");
                }
                done += count;
                return count;
            }

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }
        };
    }
}
