package dev.cairn.kv.internal.sst;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cairn.kv.internal.Scratch;
import dev.cairn.kv.internal.Slice;
import dev.cairn.kv.internal.rocks.Family;
import dev.cairn.kv.internal.rocks.Mutation;
import dev.cairn.kv.internal.rocks.RocksShard;
import dev.cairn.kv.internal.rocks.SstWriter;
import java.io.File;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksDB;

/** The oldest supported RocksDB and the current one read each other's files. Two in one process would crash it. */
class OldestRocksDbTest {
    private static final int ROWS = 20_000;
    private static final List<Family> FAMILIES = List.of(new Family(1, false, 0), new Family(2, true, 0));

    @Test
    void eachReadsWhatTheOtherWrote(@TempDir Path directory) throws Exception {
        write(directory.resolve("new"));
        String classPath = Stream.concat(
                        Stream.of(Path.of("target", "oldest-rocksdb.jar")
                                .toAbsolutePath()
                                .toString()),
                        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                                .filter(entry -> !entry.contains("rocksdbjni")))
                .collect(Collectors.joining(File.pathSeparator));
        Path log = directory.resolve("child.log");
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath,
                        OldestRocksDbTest.class.getName(),
                        directory.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertTrue(child.waitFor(5, TimeUnit.MINUTES));
        } finally {
            child.destroyForcibly();
        }
        assertThat(child.exitValue()).as(Files.readString(log)).isZero();
        assertThat(Files.readString(log)).contains("ran on 9.8.4");
        assertThat(RocksDB.rocksdbVersion().getMajor()).isGreaterThan(9);
        check(directory.resolve("old"));
    }

    public static void main(String[] arguments) {
        check(Path.of(arguments[0], "new"));
        write(Path.of(arguments[0], "old"));
        System.out.println("ran on " + RocksDB.rocksdbVersion());
    }

    /** Evenly spaced keys are what makes newer releases mark a block as uniform. */
    private static byte[] key(int i) {
        return ByteBuffer.allocate(8).putLong(i).array();
    }

    private static byte[] value(int i) {
        return ("row " + i + ", long enough to make many blocks").getBytes(UTF_8);
    }

    /** A checkpoint with two files in each layout: the even keys flushed, and the odd ones built and ingested. */
    private static void write(Path directory) {
        try (Scratch scratch = Scratch.in(directory);
                RocksShard shard = RocksShard.open(scratch.newPath(""), 1)) {
            for (Family family : FAMILIES) {
                shard.create(family);
                List<Mutation> even = new ArrayList<>();
                List<Path> odd = new ArrayList<>();
                try (SstWriter writer = new SstWriter(family.compressed(), scratch, odd::add)) {
                    for (int i = 0; i < ROWS; i += 2) {
                        even.add(new Mutation(family.table(), key(i), value(i)));
                        writer.add(key(i + 1), value(i + 1));
                    }
                    writer.finish();
                }
                shard.write(even, false);
                shard.flush();
                shard.ingest(family.table(), odd);
            }
            shard.checkpoint(directory.resolve("db"));
        }
    }

    private static void check(Path directory) {
        List<String> expected = IntStream.range(0, ROWS)
                .mapToObj(i -> Reads.hex(key(i)) + "=" + Reads.show(new Slice().set(value(i))))
                .toList();
        try (RocksShard shard = RocksShard.open(directory.resolve("db"), 1)) {
            Path copy = directory.resolve("copy");
            Map<Integer, List<List<String>>> runs = shard.checkpoint(copy);
            for (Family family : FAMILIES) {
                assertThat(Reads.scan(shard.reader(family.table()), false)).isEqualTo(expected);
                assertThat(Reads.scan(shard.reader(family.table()), true)).hasSize(ROWS);
                try (OpenRuns java = new OpenRuns(runs.get(family.table()).stream()
                        .map(run -> run.stream().map(copy::resolve).toList())
                        .toList())) {
                    assertThat(java.files).hasSize(2).allMatch(file -> file.sst.index().count > 100);
                    assertThat(Reads.scan(java.reader, false)).isEqualTo(expected);
                }
            }
        }
    }
}
