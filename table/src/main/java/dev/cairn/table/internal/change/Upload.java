package dev.cairn.table.internal.change;

import dev.cairn.kv.internal.Resources;
import dev.cairn.kv.internal.Scratch;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.Ticket;
import dev.cairn.snapshot.internal.format.CheckpointFile;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.snapshot.internal.format.SstEntry;
import dev.cairn.snapshot.internal.format.TableRuns;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.Stamper;
import dev.cairn.table.internal.load.Delta;
import dev.cairn.table.internal.load.RunBuilder;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.StoreContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A ticket with a temporary directory: all that building runs needs. Its owner closes it, after the commit or instead of it. */
public final class Upload implements AutoCloseable {
    private final StoreContext context;
    private final Ticket ticket;
    private final Scratch scratch;
    private final RunBuilder runs;
    private final Stamper stamper;

    /** Merges of piled-up runs, kept so that a lost swap does not repeat them. */
    private final Map<List<SortedRun>, List<SortedRun>> tidied = new HashMap<>();

    /** {@code bases} chooses the versions that cleanup must keep meanwhile. */
    public Upload(StoreContext context, Function<Root, List<Long>> bases) {
        this.context = context;
        this.ticket = new Ticket(context.repository(), bases);
        this.scratch = Resources.orClose(
                List.of(ticket), () -> Scratch.in(context.options().temporaryDirectory()));
        this.runs = new RunBuilder(context, ticket.dataName(), scratch);
        this.stamper = new Stamper(ticket.number(), 1);
    }

    public Ticket ticket() {
        return ticket;
    }

    public Scratch scratch() {
        return scratch;
    }

    public RunBuilder runs() {
        return runs;
    }

    public Stamper stamper() {
        return stamper;
    }

    /** Opens the base at this position. The caller closes it. */
    public OpenVersion openBase(int index) {
        Repository repository = context.repository();
        return context.open(repository.version(repository.root(), ticket.bases().get(index)), OpenVersion.Mode.FIXED);
    }

    /** Notes a merge of piled-up runs that was made elsewhere under this ticket. */
    void noteTidied(List<SortedRun> piled, List<SortedRun> merged) {
        tidied.put(piled, merged);
    }

    /** A shard's snapshot with some tables' deltas applied, and without the tables that {@code next} lacks. Not yet stored. */
    Snapshot apply(NextVersion next, Snapshot shard, Map<Integer, Delta> deltas) {
        List<TableRuns> parts = new ArrayList<>();
        for (TableDef table : next.catalog().tables()) {
            TableRuns part = Snapshots.part(shard, table.id());
            Delta delta = deltas.get(table.id());
            if (delta != null) {
                List<SortedRun> piled = delta.onto(part.getRunsList());
                part = part.toBuilder()
                        .clearRuns()
                        .setRevision(stamper.stamp())
                        .addAllRuns(tidied.computeIfAbsent(
                                piled, unused -> runs.tidy(table, piled, StoredVersion.range(shard))))
                        .build();
            }
            parts.add(part);
        }
        return snapshot(next, shard, parts);
    }

    /** A snapshot of these parts, in the place of {@code shard}. Not yet stored. */
    Snapshot snapshot(NextVersion next, Snapshot shard, List<TableRuns> parts) {
        Snapshot.Builder snapshot = shard.toBuilder()
                .setEpoch(ticket.number())
                .setPublish(1)
                .setTime(context.repository().now())
                .clearTables()
                .addAllTables(next.tableEntries())
                .setFeatures(next.catalog().features())
                .clearParts()
                .addAllParts(parts)
                .clearRecoveredStamps();
        Set<SstEntry> kept = Snapshots.ssts(snapshot)
                .filter(file -> !file.getLocalName().isEmpty())
                .collect(Collectors.toSet());
        if (kept.isEmpty()) {
            return snapshot.clearCheckpoint().build();
        }
        // RocksDB opens a checkpoint only with all its files, those that no longer hold any table's rows too.
        Snapshots.ssts(shard)
                .filter(file -> !file.getLocalName().isEmpty() && !kept.contains(file))
                .forEach(file -> snapshot.addCheckpoint(CheckpointFile.newBuilder()
                        .setLocalName(file.getLocalName())
                        .setFile(file.getSst())));
        return snapshot.build();
    }

    /** Stores a snapshot, and gives the entry that puts it in {@code next}. */
    ShardEntry store(NextVersion next, Snapshot snapshot) {
        return Snapshots.entry(context.repository().write(snapshot), snapshot)
                .setReplaced(next.number())
                .build();
    }

    @Override
    public void close() {
        Resources.closeAll(List.of(scratch, ticket));
    }
}
