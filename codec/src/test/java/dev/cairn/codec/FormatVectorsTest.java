package dev.cairn.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.cairn.codec.internal.EncodedKey;
import dev.cairn.codec.internal.RowBytes;
import dev.cairn.codec.internal.Trailer;
import dev.cairn.codec.internal.ValueText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Reads the test vectors from {@code docs/formats.md}. Stored data depends on them, so they never change. */
class FormatVectorsTest {
    private static final HexFormat HEX = HexFormat.of();

    @Test
    void keyFields() throws IOException {
        List<List<String>> vectors = vectors("Key fields");
        for (List<String> vector : vectors) {
            Type type = Type.parse(vector.get(0));
            assertThat(TestTable.keyedBy(List.of(type), 1, 1)
                            .key(value(type, vector.get(1)))
                            .bytes())
                    .as("%s", vector)
                    .isEqualTo(bytes("0000" + vector.get(2)));
        }
        assertThat(vectors.stream().map(vector -> Type.parse(vector.get(0)).kind()))
                .containsAll(Arrays.stream(Type.Kind.values())
                        .filter(Type.Kind::canBeKey)
                        .toList());
    }

    @Test
    void buckets() throws IOException {
        for (List<String> vector : vectors("Buckets")) {
            List<Type> types =
                    Arrays.stream(vector.get(0).split(" ", -1)).map(Type::parse).toList();
            String[] texts = vector.get(1).split(" ", -1);
            Object[] parts = IntStream.range(0, texts.length)
                    .mapToObj(i -> value(types.get(i), texts[i]))
                    .toArray();
            EncodedKey key = TestTable.keyedBy(types, Integer.parseInt(vector.get(2)), Integer.parseInt(vector.get(3)))
                    .key(parts);
            assertThat(key.bucket()).as("%s", vector).isEqualTo(Integer.parseInt(vector.get(4)));
            assertThat(key.bytes()).as("%s", vector).isEqualTo(bytes(vector.get(5)));
        }
    }

    @Test
    void rows() throws IOException {
        for (List<String> vector : vectors("Rows")) {
            List<Column> columns = ((Type.StructType) Type.parse("struct<" + vector.get(0) + ">")).fields();
            TestTable table = TestTable.holding(columns);
            RowBytes stored = RowBytes.of(table.key(1).bytes(), bytes(vector.get(2)));
            assertThat(table.project(stored, columns.stream().map(Column::name).toList()))
                    .hasToString(vector.get(1));
            assertThat(table.value(table.decode(stored), 0)).as("%s", vector).isEqualTo(bytes(vector.get(2)));
        }
    }

    @Test
    void trailers() throws IOException {
        for (List<String> vector : vectors("Trailers")) {
            long[] n = vector.subList(0, 5).stream().mapToLong(Long::parseLong).toArray();
            byte[] row = TestTable.holding(List.of()).value(Row.of("id", 1), Trailer.flags(true, true));
            Trailer.setCreated(row, Trailer.stamp(n[0], n[1]), n[2]);
            Trailer.setUpdated(row, Trailer.stamp(n[0], n[3]));
            Trailer.setExpiry(row, n[4]);
            assertThat(row).isEqualTo(bytes(vector.get(5)));
        }
    }

    private static Object value(Type type, String text) {
        return ValueText.parse(type, text.replace("\"", "").replace("\\0", "\0"));
    }

    private static byte[] bytes(String hex) {
        return HEX.parseHex(hex.replace(" ", ""));
    }

    /** The cells of the first table under a heading. */
    private static List<List<String>> vectors(String heading) throws IOException {
        String root = System.getProperty("cairn.root", "");
        assumeFalse(root.isEmpty(), "set cairn.root to the checkout, to check the vectors in its docs/formats.md");
        List<List<String>> rows = Files.readAllLines(Path.of(root, "docs", "formats.md")).stream()
                .dropWhile(line -> !line.equals("### " + heading))
                .dropWhile(line -> !line.startsWith("|"))
                .takeWhile(line -> line.startsWith("|"))
                .skip(2)
                .map(line -> Arrays.stream(line.substring(1, line.length() - 1).split("\\|", -1))
                        .map(cell -> cell.replace("`", "").strip())
                        .toList())
                .toList();
        assertThat(rows).as("vectors under '%s'", heading).isNotEmpty();
        return rows;
    }
}
