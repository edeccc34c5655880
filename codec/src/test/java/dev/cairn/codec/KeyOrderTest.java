package dev.cairn.codec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cairn.codec.internal.EncodedKey;
import dev.cairn.codec.internal.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyOrderTest {
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void byteOrderIsKeyOrder(long seed) {
        RandomValues values = new RandomValues(seed);
        for (Type type : RandomValues.KEY_TYPES) {
            checkOrder(values, List.of(type));
            checkOrder(values, List.of(type, values.keyType()));
            checkOrder(values, List.of(values.keyType(), type, values.keyType()));
        }
    }

    private static void checkOrder(RandomValues values, List<Type> types) {
        TestTable table = TestTable.keyedBy(types, 1, 1);
        List<Object[]> keys = new ArrayList<>();
        for (int i = 0; i < 150; i++) {
            Object[] parts = types.stream().map(values::value).toArray();
            if (i > 0) {
                // A later field decides only between keys that agree on the earlier ones.
                System.arraycopy(keys.get(values.random.nextInt(i)), 0, parts, 0, values.random.nextInt(parts.length));
            }
            keys.add(parts);
        }
        keys.sort((a, b) -> Arrays.compare(a, b, RandomValues::compare));
        for (int i = 1; i < keys.size(); i++) {
            EncodedKey before = table.key(keys.get(i - 1));
            EncodedKey key = table.key(keys.get(i));
            assertThat(Integer.signum(Arrays.compareUnsigned(before.bytes(), key.bytes())))
                    .as("%s: %s against %s", types, before, key)
                    .isEqualTo(Integer.signum(Arrays.compare(keys.get(i - 1), keys.get(i), RandomValues::compare)));
            assertThat(key.parts().toArray()).isEqualTo(keys.get(i));
            assertThat(Integer.signum(Values.compare(keys.get(i - 1)[0], keys.get(i)[0])))
                    .isEqualTo(Integer.signum(RandomValues.compare(keys.get(i - 1)[0], keys.get(i)[0])));
        }
    }

    @Test
    void stringsAreOrderedByCodePointAndZeroBytesStayInTheirField() {
        TestTable table = TestTable.keyedBy(List.of(Type.STRING, Type.STRING), 1, 1);
        assertThat(Stream.of(
                                table.key("", "z"),
                                table.key("\0", ""),
                                table.key("a", "\0b"),
                                table.key("a\0", "b"),
                                table.key("a\1", ""),
                                table.key("\ufffd", ""),
                                table.key("\ud83d\ude00", ""))
                        .map(key -> HexFormat.of().formatHex(key.bytes())))
                .isSorted()
                .doesNotHaveDuplicates();
    }

    @Test
    void equalKeysHaveEqualBytesAndBucket() {
        TestTable table = TestTable.keyedBy(List.of(Type.decimal(30, 2), Type.INT64, Type.STRING), 3, 32_768);
        EncodedKey key = table.key(new BigDecimal("100.00"), 7L, "NEW");
        for (EncodedKey same : List.of(
                table.key(new BigDecimal("1E+2"), 7, "NEW"),
                table.key(new BigDecimal("100.00000"), (byte) 7, Thread.State.NEW),
                table.key(BigInteger.valueOf(100), (short) 7, "NEW"),
                table.key(100, 7L, "NEW"))) {
            assertThat(same).isEqualTo(key).hasSameHashCodeAs(key);
            assertThat(same.bytes()).isEqualTo(key.bytes());
            assertThat(same.bucket()).isEqualTo(key.bucket());
        }
        assertThat(table.key(new BigDecimal("-0E+50"), 1, "")).isEqualTo(table.key(0, 1, ""));
    }

    @ParameterizedTest
    @ValueSource(longs = {4, 5})
    void theBucketDependsOnTheBucketKeyAlone(long seed) {
        RandomValues values = new RandomValues(seed);
        for (Type type : RandomValues.KEY_TYPES) {
            int buckets = 1 + values.random.nextInt(32_768);
            TestTable table = TestTable.keyedBy(List.of(type, Type.INT64), 1, buckets);
            Object first = values.value(type);
            assertThat(table.key(first, 1).bucket())
                    .isEqualTo(table.key(first, values.value(Type.INT64)).bucket())
                    .isBetween(0, buckets - 1);
        }
    }

    @Test
    void keysInStridesOfTheBucketCountStillSpreadEvenly() {
        TestTable table = TestTable.keyedBy(List.of(Type.INT64), 1, 64);
        int[] counts = new int[64];
        LongStream.range(0, 64_000).forEach(i -> counts[table.key(64 * i).bucket()]++);
        assertThat(Arrays.stream(counts).boxed()).allMatch(count -> count > 850 && count < 1150);
    }
}
