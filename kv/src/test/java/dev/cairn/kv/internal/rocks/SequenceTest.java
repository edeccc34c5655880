package dev.cairn.kv.internal.rocks;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A writer tells published writes from unpublished ones by the sequence number, so it must never go back. */
class SequenceTest {
    private static final byte[] KEY = {0, 0, 1};

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"drop", "delete and compact"})
    void survivesTheLossOfTheLastWritesRows(String loss) {
        long before;
        try (RocksShard shard = RocksShard.open(directory, 1)) {
            for (int table = 1; table <= 2; table++) {
                shard.create(new Family(table, false, 0));
                shard.write(List.of(new Mutation(table, KEY, KEY)), false);
            }
            if (loss.equals("drop")) {
                shard.drop(2);
            } else {
                shard.write(List.of(new Mutation(2, KEY, null)), false);
                shard.compact(2);
            }
            shard.flush();
            before = shard.sequence();
        }

        try (RocksShard shard = RocksShard.open(directory, 1)) {
            assertThat(shard.sequence()).isEqualTo(before);
        }
    }
}
