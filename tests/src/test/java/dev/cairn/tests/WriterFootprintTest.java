package dev.cairn.tests;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static dev.cairn.tests.ItemStore.ITEMS;
import static dev.cairn.tests.ItemStore.items;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cairn.Cairn;
import dev.cairn.errors.CairnException;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.WriterOptions;
import dev.cairn.tests.ItemStore.Item;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What a writer's process leaves behind and holds open. */
@DisabledOnOs(OS.WINDOWS)
class WriterFootprintTest {
    @TempDir
    Path home;

    @Test
    void hundredsOfTinyPublishesOfAscendingKeysKeepFilesAndManifestsFew() {
        ItemStore items = new ItemStore(home);
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh"));
        command.addAll(ChildJvm.command(List.of(), entry -> true, TinyPublisher.class, items.location, 300));
        try (ChildJvm child = ChildJvm.start(command)) {
            child.finish();
        }
        items.cleanUp();
        assertThat(items.head()).isEqualTo(items(0, 300, "x"));
        assertThat(items.objects("data")).hasSizeLessThan(60);
        assertThat(Stream.concat(Stream.of("root"), items.published().stream()))
                .allSatisfy(name -> assertThat(
                                items.directory.resolve(name).toFile().length())
                        .isLessThan(128 << 10));
    }

    @Test
    void killedProcessesLeaveNoNativeLibraryBehind() throws IOException {
        Path temporary = Files.createDirectory(home.resolve("tmp"));
        for (int round = 0; round < 3; round++) {
            try (ChildJvm child = holder(temporary)) {
                assertThat(child.await("writer ")).isEqualTo("open");
                child.kill();
            }
            assertThat(temporary).isEmptyDirectory();
        }
    }

    @Test
    void anUnusableTemporaryDirectoryGivesAnErrorThatSaysWhatToSet() throws IOException {
        Path file = Files.createFile(home.resolve("not-a-directory"));
        try (ChildJvm child = holder(file)) {
            assertThat(child.await("writer ")).contains("StorageException", file.toString(), "java.io.tmpdir");
        }
    }

    private ChildJvm holder(Path temporary) {
        return ChildJvm.start(ChildJvm.command(
                List.of("-Djava.io.tmpdir=" + temporary), entry -> true, Holder.class, home.resolve("store")));
    }

    /** Holds a writer open until it is killed. */
    static final class Holder {
        private Holder() {}

        public static void main(String[] arguments) throws IOException {
            try (StoreWriter unused = Cairn.open(arguments[0])) {
                System.out.println("writer open");
                System.in.readAllBytes();
            } catch (CairnException e) {
                System.out.println("writer " + e);
            }
        }
    }

    /** Publishes one row at a time. With one bucket the keys ascend, so that no two files overlap. */
    static final class TinyPublisher {
        private TinyPublisher() {}

        public static void main(String[] arguments) {
            try (StoreWriter writer = Cairn.open(
                    arguments[0],
                    WriterOptions.defaults().store(StoreOptions.defaults().buckets(1)))) {
                Table<Item> table = writer.table(ITEMS, Item.class, primaryKey("id"));
                for (int id = 0; id < Integer.parseInt(arguments[1]); id++) {
                    table.put(new Item(id, "x"));
                    writer.publish();
                }
            }
        }
    }
}
