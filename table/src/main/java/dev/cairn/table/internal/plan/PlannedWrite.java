package dev.cairn.table.internal.plan;

import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.codec.internal.KeyCodec;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.kv.internal.Scratch;
import dev.cairn.snapshot.internal.Epochs;
import dev.cairn.snapshot.internal.Recent;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.Ticket;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.snapshot.internal.format.TableEntry;
import dev.cairn.table.BucketRange;
import dev.cairn.table.DuplicateKeys;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.WriteMode;
import dev.cairn.table.WritePlan;
import dev.cairn.table.internal.catalog.Binding;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.Edit;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.Stamper;
import dev.cairn.table.internal.load.Delta;
import dev.cairn.table.internal.load.Fold;
import dev.cairn.table.internal.load.RunBuilder;
import dev.cairn.table.internal.load.ShardLoader;
import dev.cairn.table.internal.load.Stage;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.StoreContext;
import java.time.Instant;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The implementation of {@link WritePlan}. Every attempt uploads under the change set's ticket, which keeps the base and those
 * files from cleanup, and under names of its own.
 */
public final class PlannedWrite implements WritePlan {
    private static final long serialVersionUID = 1;

    /** Each shard counts new rows' ids in a range of its own, since all share the ticket's epoch. */
    private static final long ROW_IDS = 1_000_000_000_000L;

    private final long id = ThreadLocalRandom.current().nextLong();
    private final StoreAddress store;
    private final long ticket;
    private final long base;
    private final TableEntry entry;
    private final WriteMode mode;
    private final DuplicateKeys duplicates;
    private final Instant now;
    private final int firstIdRange;

    /** Each shard's first bucket, and then the bucket count. */
    private final int[] starts;

    /** Compiled on first use in each process. Threads may race on this. */
    private transient volatile @Nullable TableDef table;

    /** The plan takes one range of row ids for each shard, from {@code firstIdRange} on. Range 0 is the change set's own. */
    public PlannedWrite(OpenVersion base, Ticket ticket, Fold fold, int firstIdRange) {
        this.store = StoreAddress.of(base.context());
        this.ticket = ticket.number();
        this.base = base.number();
        this.table = fold.table();
        this.entry = fold.table().describe(TableEntry.newBuilder()).build();
        this.mode = fold.mode();
        this.duplicates = fold.duplicates();
        this.now = fold.now();
        this.firstIdRange = firstIdRange;
        this.starts = IntStream.concat(
                        IntStream.of(0), base.snapshots().stream().mapToInt(Snapshot::getEndBucket))
                .toArray();
    }

    public long id() {
        return id;
    }

    public WriteMode mode() {
        return mode;
    }

    public DuplicateKeys duplicates() {
        return duplicates;
    }

    private TableDef table() {
        TableDef known = table;
        if (known == null) {
            known = Catalog.of(List.of(entry), starts[shards()], new Recent<>(1))
                    .get(entry.getName());
            table = known;
        }
        return known;
    }

    @Override
    public Schema schema() {
        return table().schema();
    }

    @Override
    public int shards() {
        return starts.length - 1;
    }

    @Override
    public byte[] put(Row row) {
        Binding<Row> binding = table().wholeRows();
        @Nullable Object[] values = binding.values(row);
        return new KeyedEdit(binding.key(values).bytes(), Edit.put(binding.table(), values)).encode(id);
    }

    @Override
    public byte[] delete(Row row) {
        if (mode != WriteMode.MERGE) {
            throw new InvalidInputException(table() + " is written in mode " + mode + ", and only MERGE can delete");
        }
        Binding<Row> binding = table().wholeRows();
        return new KeyedEdit(binding.key(binding.values(row)).bytes(), Edit.DELETE).encode(id);
    }

    @Override
    public int shardOf(byte[] edit) {
        int found = Arrays.binarySearch(starts, KeyedEdit.bucket(edit, id));
        return found >= 0 ? found : -found - 2;
    }

    @Override
    public Output build(int shard, Iterator<byte[]> edits, StoreOptions options) {
        if (shard < 0 || shard >= shards()) {
            throw new InvalidInputException("expected a shard from 0 to " + (shards() - 1) + ", found " + shard);
        }
        BucketRange buckets = new BucketRange(starts[shard], starts[shard + 1]);
        try (StoreContext context = store.open(options);
                OpenVersion version = openBase(context, buckets);
                Scratch scratch = Scratch.in(options.temporaryDirectory());
                Stage stage = new Stage(scratch, starts[shards()])) {
            while (edits.hasNext()) {
                KeyedEdit next = KeyedEdit.decode(edits.next(), id);
                int bucket = KeyCodec.bucket(next.key(), 0);
                if (!buckets.contains(bucket)) {
                    throw new InvalidInputException(table() + ": shard " + shard + " has " + buckets
                            + ", and was given an edit in bucket " + bucket);
                }
                if (stage.memory() >= options.sortMemory()) {
                    stage.spill(true);
                }
                stage.add(next.key(), next.edit());
            }
            Snapshot before = version.snapshots().get(0);
            RunBuilder runs = new RunBuilder(context, Ticket.dataName(ticket), scratch);
            Delta delta = ShardLoader.load(
                    stage,
                    new Fold(table(), mode, duplicates, now),
                    version,
                    before,
                    new Stamper(ticket, ((long) firstIdRange + shard) * ROW_IDS),
                    runs);
            // Runs that have piled up are merged here, or the committer would have to merge those of every shard.
            List<SortedRun> piled = delta.isEmpty()
                    ? List.of()
                    : delta.onto(Snapshots.part(before, entry.getId()).getRunsList());
            return new BuiltShard(id, shard, delta, stage.count(buckets), piled, runs.tidy(table(), piled, buckets));
        }
    }

    private OpenVersion openBase(StoreContext context, BucketRange buckets) {
        Root root = context.repository().root();
        Epochs.standing(root, ticket);
        return context.open(
                context.repository().version(root, base),
                new OpenVersion.Mode(false, Set.of(), buckets, Runnable::run));
    }
}
