package dev.cairn.jmh.common;

import dev.cairn.codec.internal.KeyCodec;
import dev.cairn.codec.internal.RecordShape;
import dev.cairn.codec.internal.RowBytes;
import dev.cairn.codec.internal.RowDecoder;
import dev.cairn.codec.internal.RowFormat;
import dev.cairn.codec.internal.Selected;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The keys and rows of the orders table as bytes, by the codec that Cairn itself uses. For one thread. */
public final class RawCodec {
    private static final int BUCKETS = 64;

    private final KeyCodec keys = new KeyCodec(Orders.TABLE, 1, Orders.SCHEMA, BUCKETS);
    private final RowFormat format = new RowFormat(
            1,
            Orders.SCHEMA,
            IntStream.rangeClosed(1, Orders.SCHEMA.columns().size()).boxed().toList());
    private final RowDecoder<Summary> decoder = RowDecoder.records(
            Orders.TABLE,
            Map.of(format.id(), format),
            RecordShape.of(Summary.class).names().stream()
                    .map(name -> Selected.at(format, format.indexOf(name)))
                    .toList(),
            Summary.class);
    private final RecordShape shape = RecordShape.of(Order.class);
    private final RowBytes bytes = new RowBytes();

    public byte[] key(int tenant, long id) {
        return keys.key(new Object[] {tenant, id}).bytes();
    }

    public byte[] key(int row) {
        return key(Orders.tenant(row), Orders.id(row));
    }

    public byte[] prefix(int tenant) {
        return keys.prefix(new Object[] {tenant});
    }

    public byte[] value(Order order) {
        @Nullable Object[] values = new Object[Orders.SCHEMA.columns().size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = shape.get(order, i);
        }
        return format.encode(Orders.TABLE, values, 0);
    }

    public Summary decode(byte[] value, int length) {
        return decoder.decode(bytes.value(value, 0, length));
    }

    /** The numbers of so many rows, which fill whole tenants, in the order of their keys. */
    public int[] inKeyOrder(int rows) {
        return IntStream.range(0, rows / Orders.ROWS_PER_TENANT)
                .boxed()
                .sorted(Comparator.comparing(this::prefix, Arrays::compareUnsigned))
                .flatMapToInt(tenant ->
                        IntStream.range(tenant * Orders.ROWS_PER_TENANT, (tenant + 1) * Orders.ROWS_PER_TENANT))
                .toArray();
    }
}
