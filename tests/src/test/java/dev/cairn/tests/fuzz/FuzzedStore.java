package dev.cairn.tests.fuzz;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static dev.cairn.tests.fuzz.Input.mayRefuse;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Message;
import dev.cairn.Cairn;
import dev.cairn.codec.Column;
import dev.cairn.codec.Row;
import dev.cairn.kv.internal.LocalFiles;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.snapshot.internal.objects.Envelope;
import dev.cairn.table.Cursor;
import dev.cairn.table.GlobalReader;
import dev.cairn.table.ReaderOptions;
import dev.cairn.table.Ref;
import dev.cairn.table.Retention;
import dev.cairn.table.Scan;
import dev.cairn.table.ShardReader;
import dev.cairn.table.Store;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.StoreWriter;
import dev.cairn.table.Table;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import dev.cairn.table.Tables;
import dev.cairn.table.View;
import dev.cairn.table.WriterOptions;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** A small store whose manifests or paging tokens are edited under checksums that fit. */
final class FuzzedStore {
    private static final StoreOptions OPTIONS = StoreOptions.defaults().leases(false);
    private static final List<Scan> SCANS = List.of(
            Scan.all(),
            Scan.all().reverse(),
            Scan.all().byBucket(),
            Scan.all().from(1).to(5).byBucket().reverse(),
            Scan.prefix(2),
            Scan.bucket(1));

    private final Path directory;
    private final String location;
    private final String snapshotName;

    /** The root, the head's manifest, its first shard's, and its side file of stamps. */
    private final List<Message> originals;

    record Line(int group, String name, long count) {}

    FuzzedStore(Path directory) {
        this.directory = directory;
        this.location = directory.toString();
        try (StoreWriter writer = Cairn.open(
                location,
                WriterOptions.defaults().store(OPTIONS.buckets(4).shards(2).stampBudget(1)))) {
            Table<Line> table = writer.table(
                    "t",
                    Line.class,
                    primaryKey("group", "name"),
                    TableOptions.defaults().lineage(true));
            for (int round = 0; round < 3; round++) {
                for (int i = round; i < 16; i++) {
                    table.put(new Line(i % 8, "name " + i, round));
                }
                writer.publish();
            }
            writer.store().editRefs(refs -> refs.createTag("old", Ref.version(3)));
            writer.store().cleanup(new Retention(1, Duration.ZERO));
        }
        try (Repository repository = Repository.open(location, Clock.systemUTC())) {
            Version head = repository.version(repository.root(), 4);
            snapshotName = head.getShards(0).getSnapshot().getName();
            originals = List.of(
                    repository.root(),
                    head,
                    repository.snapshot(head.getShards(0)),
                    repository.stampFile(head.getStamps().getFiles(0)));
        }
        // Otherwise every input would stop at a checksum, and prove nothing.
        List<Message> reworded = new ArrayList<>(originals);
        reworded.set(
                1, ((Version) originals.get(1)).toBuilder().setMessage("edited").build());
        install(reworded);
        read(read -> assertThat(read.get()).isNotNull());
        install(originals);
        assertThat(resume(Scan.all(), new Input(new byte[0]))).hasSize(15);
    }

    void readManifests(Input input) {
        List<Message> messages = new ArrayList<>(originals);
        for (int edits = 0; edits < 8 && input.hasMore(); edits++) {
            int which = input.below(messages.size());
            messages.set(which, input.edit(messages.get(which)));
        }
        install(messages);
        try {
            mayRefuse(() -> read(Input::mayRefuse));
        } finally {
            install(originals);
        }
    }

    /** Writes the files under their own names, and mends the references that still lead to them. */
    private void install(List<Message> messages) {
        Version original = (Version) originals.get(1);
        FileRef snapshot = write(snapshotName, Envelope.SNAPSHOT, messages.get(2));
        FileRef stamps = write(original.getStamps().getFiles(0).getName(), Envelope.STAMPS, messages.get(3));
        Version.Builder version = ((Version) messages.get(1)).toBuilder();
        version.getShardsBuilderList().stream()
                .filter(ShardEntry.Builder::hasSnapshot)
                .forEach(shard -> mend(shard.getSnapshotBuilder(), snapshot));
        version.getStampsBuilder().getFilesBuilderList().forEach(file -> mend(file, stamps));
        FileRef manifest =
                write(((Root) originals.get(0)).getTail(3).getManifest().getName(), Envelope.VERSION, version.build());
        Root.Builder root = ((Root) messages.get(0)).toBuilder();
        root.getTailBuilderList().forEach(entry -> mend(entry.getManifestBuilder(), manifest));
        write("root", Envelope.ROOT, root.build());
    }

    private static void mend(FileRef.Builder reference, FileRef file) {
        if (reference.getName().equals(file.getName())) {
            reference.clear().mergeFrom(file);
        }
    }

    private FileRef write(String name, Envelope envelope, Message message) {
        byte[] bytes = envelope.wrap(message);
        LocalFiles.io("write " + name, () -> Files.write(directory.resolve(name), bytes));
        return FileRef.newBuilder()
                .setName(name)
                .setLength(bytes.length)
                .setCrc32C(LocalFiles.crc32c(bytes, 0, bytes.length))
                .build();
    }

    private boolean read(Consumer<Supplier<Object>> each) {
        try (Store store = Cairn.store(location, OPTIONS)) {
            List<Function<View, Object>> inHead = List.of(
                    FuzzedStore::rows,
                    head -> head.rowCount("t"),
                    head -> List.of(
                            head.version().toString(),
                            head.version().shards(),
                            head.version().tables()),
                    head -> {
                        try (View old = store.view(Ref.name("old"))) {
                            return head.diff(old, "t").changes().toList().toString();
                        }
                    });
            inHead.forEach(read -> each.accept(() -> {
                try (View head = store.view(Ref.MAIN)) {
                    return read.apply(head);
                }
            }));
            each.accept(() -> store.log(Ref.MAIN).toList());
            each.accept(() -> store.versions().toList());
            each.accept(() -> store.version(new Ref.AsOf("main", Instant.MAX)));
            each.accept(() -> store.findCommit("main", "none"));
            each.accept(() -> store.previewCleanup(Retention.DEFAULT));
            each.accept(store::snapshots);
            each.accept(store::status);
            each.accept(store::verify);
            each.accept(() -> {
                try (ShardReader shard = Cairn.readShard(location, snapshotName, OPTIONS)) {
                    return shard.table("t").scan(Scan.all()).toList().toString();
                }
            });
        }
        return true;
    }

    private static Object rows(Tables tables) {
        TableReader<Row> table = tables.table("t").project("name", "count", Column.UPDATED_VERSION);
        return List.of(
                table.scan(Scan.all()).toList(),
                table.multiGet(List.of(table.key(0, "name 0"), table.key(1, "name 1"), table.key(2, ""))));
    }

    void resume(Input input) {
        mayRefuse(() -> resume(input.pick(SCANS), input));
    }

    /** Whatever a token says, it leads to no row outside its query. */
    private List<Line> resume(Scan scan, Input input) {
        try (GlobalReader reader = Cairn.read(location, ReaderOptions.defaults().store(OPTIONS))) {
            TableReader<Line> table = reader.table("t", Line.class);
            byte[] token;
            try (Cursor<Line> page = table.scan(scan)) {
                page.next();
                token = Base64.getUrlDecoder().decode(page.token().orElseThrow());
            }
            byte[] body = input.edit(Arrays.copyOf(token, token.length - 4));
            token = ByteBuffer.allocate(body.length + 4)
                    .put(body)
                    .putInt(LocalFiles.crc32c(body, 0, body.length))
                    .array();
            List<Line> rest = table.scan(
                            scan.resume(Base64.getUrlEncoder().withoutPadding().encodeToString(token)))
                    .toList();
            List<String> names = table.scan(scan).stream().map(Line::name).toList();
            assertThat(rest.stream().map(Line::name).toList())
                    .isEqualTo(names.subList(Math.max(0, names.size() - rest.size()), names.size()));
            return rest;
        }
    }
}
