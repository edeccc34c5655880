package dev.cairn.cli.files;

import dev.cairn.codec.Column;
import dev.cairn.codec.Row;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Writes Parquet, compressed with Snappy. */
public final class ParquetRowWriter implements RowWriter {
    private static final long ROW_GROUP_BYTES = 32 << 20;

    private final List<Column> columns;
    private final TimeUnit unit;
    private final MessageType message;
    private final ParquetWriter<Group> writer;

    /** Starts a file. If the {@code rows} to come hold times, it looks through them first to choose a unit. */
    public ParquetRowWriter(OutputStream out, List<Column> columns, Supplier<Stream<Row>> rows) throws IOException {
        this.columns = columns;
        // Microseconds reach every year and every reader. Nanoseconds end in 2262.
        try (Stream<Row> timed =
                columns.stream().anyMatch(column -> mayHoldTime(column.type())) ? rows.get() : Stream.empty()) {
            unit = timed.anyMatch(ParquetRowWriter::needsNanos) ? TimeUnit.NANOS : TimeUnit.MICROS;
        }
        message = new ParquetTypes(unit).message(columns);
        writer = ExampleParquetWriter.builder(new StreamFile(out))
                .withConf(new PlainParquetConfiguration())
                .withType(message)
                .withCompressionCodec(CompressionCodecName.SNAPPY)
                .withRowGroupSize(ROW_GROUP_BYTES)
                .build();
    }

    private static boolean mayHoldTime(Type type) {
        return type.kind().isNested()
                || List.of(Type.TIME, Type.TIMESTAMP, Type.INSTANT).contains(type);
    }

    private static boolean needsNanos(@Nullable Object value) {
        if (value instanceof Row row) {
            return IntStream.range(0, row.names().size()).anyMatch(i -> needsNanos(row.get(i)));
        } else if (value instanceof Map<?, ?> map) {
            return needsNanos(map.keySet()) || needsNanos(map.values());
        } else if (value instanceof Collection<?> items) {
            return items.stream().anyMatch(ParquetRowWriter::needsNanos);
        }
        return (value instanceof Instant || value instanceof LocalDateTime || value instanceof LocalTime)
                && instant(value).get(ChronoField.NANO_OF_SECOND) % 1000 != 0;
    }

    private static Instant instant(Object time) {
        return time instanceof Instant instant
                ? instant
                : (time instanceof LocalTime clock ? clock.atDate(LocalDate.EPOCH) : (LocalDateTime) time)
                        .toInstant(ZoneOffset.UTC);
    }

    @Override
    public void write(Row row) throws IOException {
        Group group = new SimpleGroup(message);
        for (int i = 0; i < columns.size(); i++) {
            try {
                add(group, i, row.get(i));
            } catch (ArithmeticException e) {
                throw new InvalidInputException(
                        "column '" + columns.get(i).name() + "': " + row.get(i)
                                + " is beyond the dates that Parquet can hold; export to another format",
                        e);
            }
        }
        writer.write(group);
    }

    private void add(Group group, int field, @Nullable Object value) {
        if (value instanceof Row row) {
            Group struct = group.addGroup(field);
            for (int i = 0; i < row.names().size(); i++) {
                add(struct, i, row.get(i));
            }
        } else if (value instanceof List<?> items) {
            Group list = group.addGroup(field);
            items.forEach(item -> add(list.addGroup(0), 0, item));
        } else if (value instanceof Map<?, ?> entries) {
            Group map = group.addGroup(field);
            entries.forEach((key, item) -> {
                Group entry = map.addGroup(0);
                add(entry, 0, key);
                add(entry, 1, item);
            });
        } else if (value != null) {
            addScalar(group, field, value);
        }
    }

    private void addScalar(Group group, int field, Object value) {
        if (value instanceof String text) {
            group.add(field, text);
        } else if (value instanceof Boolean flag) {
            group.add(field, flag.booleanValue());
        } else if (value instanceof Long number) {
            group.add(field, number.longValue());
        } else if (value instanceof Double number) {
            group.add(field, number.doubleValue());
        } else if (value instanceof Float number) {
            group.add(field, number.floatValue());
        } else if (value instanceof BigDecimal number) {
            BigInteger unscaled = number.unscaledValue();
            group.add(field, wide(unscaled.shiftRight(Long.SIZE).longValue(), unscaled.longValue()));
        } else if (value instanceof Number number) {
            group.add(field, number.intValue());
        } else if (value instanceof UUID id) {
            group.add(field, wide(id.getMostSignificantBits(), id.getLeastSignificantBits()));
        } else if (value instanceof byte[] bytes) {
            group.add(field, Binary.fromConstantByteArray(bytes));
        } else if (value instanceof LocalDate date) {
            group.add(field, Math.toIntExact(date.toEpochDay()));
        } else {
            Instant time = instant(value);
            long perSecond = ParquetTypes.perSecond(unit);
            group.add(
                    field,
                    Math.addExact(
                            Math.multiplyExact(time.getEpochSecond(), perSecond),
                            time.getNano() / (1_000_000_000 / perSecond)));
        }
    }

    private static Binary wide(long high, long low) {
        return Binary.fromConstantByteArray(ByteBuffer.allocate(ParquetTypes.WIDE_BYTES)
                .putLong(high)
                .putLong(low)
                .array());
    }

    @Override
    public void finish() throws IOException {
        writer.close();
    }

    /** Parquet is written front to back, so any stream will do for a file. */
    private static final class StreamFile extends PositionOutputStream implements OutputFile {
        private final OutputStream out;
        private long position;

        StreamFile(OutputStream out) {
            this.out = new java.io.BufferedOutputStream(out);
        }

        @Override
        public PositionOutputStream create(long blockSize) {
            return this;
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSize) {
            return this;
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void write(int b) throws IOException {
            out.write(b);
            position++;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
            position += length;
        }

        @Override
        public void close() throws IOException {
            out.flush();
        }
    }
}
