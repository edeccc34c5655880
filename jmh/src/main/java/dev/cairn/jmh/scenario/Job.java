package dev.cairn.jmh.scenario;

import dev.cairn.Cairn;
import dev.cairn.jmh.common.Orders;
import dev.cairn.jmh.common.Summary;
import dev.cairn.jmh.common.Tally;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.snapshot.internal.objects.ObjectName;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.Scan;
import dev.cairn.table.Store;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import dev.cairn.table.Tables;
import dev.cairn.table.WriterOptions;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/**
 * One run of a scenario: its size, and a directory for its store and its writer.
 *
 * @param rounds how often the scenario repeats its step, be that a commit, a swap or a diff
 */
record Job(Path directory, int rows, int rounds) {
    String store() {
        return directory.resolve("store").toString();
    }

    Path writerDirectory() {
        return directory.resolve("writer");
    }

    /** A writer whose own files are outside the store, so that the store holds only what is published. */
    StoreWriter openWriter() {
        return Cairn.open(store(), WriterOptions.defaults().directory(writerDirectory()));
    }

    /** Creates the store, with the orders table at revision 0. */
    void load(TableOptions options) {
        try (Store created = Cairn.createStore(store(), StoreOptions.defaults())) {
            Orders.load(created, rows, options);
        }
    }

    /** Checks by a scan that every row is there. */
    void checkRows(Tables tables) {
        new Tally()
                .addAll(tables.table(Orders.TABLE, Summary.class)
                        .scan(Scan.all().byBucket()))
                .check(0, rows);
    }

    /** Checks that the newest version has every row, each at its expected revision, and no others. */
    void checkPublished(IntUnaryOperator revisions) {
        try (GlobalReader reader = Cairn.read(store())) {
            checkRows(reader);
            TableReader<Summary> orders = reader.table(Orders.TABLE, Summary.class);
            for (int row = 0; row < rows; row++) {
                Orders.check(
                        row,
                        revisions.applyAsInt(row),
                        orders.get(Orders.key(orders, row)).orElse(null));
            }
        }
    }

    long storedBytes() {
        return LocalFiles.io("measure " + store(), () -> {
            try (Stream<Path> paths = Files.walk(Path.of(store()))) {
                return paths.map(Path::toFile)
                        .filter(File::isFile)
                        .mapToLong(File::length)
                        .sum();
            }
        });
    }

    /** The objects in one of the store's folders, which {@link ObjectName} names. */
    List<Path> objects(String folder) {
        return LocalFiles.list(Path.of(store(), folder));
    }

    long largestObject(String folder) {
        return objects(folder).stream()
                .mapToLong(path -> path.toFile().length())
                .max()
                .orElseThrow();
    }
}
