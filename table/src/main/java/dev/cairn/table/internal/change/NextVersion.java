package dev.cairn.table.internal.change;

import static java.util.Objects.requireNonNull;

import dev.cairn.snapshot.internal.FeatureNames;
import dev.cairn.snapshot.internal.format.Features;
import dev.cairn.snapshot.internal.format.LogEntry;
import dev.cairn.snapshot.internal.format.RootOrBuilder;
import dev.cairn.snapshot.internal.format.RowCounts;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.StampMap;
import dev.cairn.snapshot.internal.format.TableEntry;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.StampMaps;
import dev.cairn.table.internal.read.StoreContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The version being made: it starts as a copy of the head, and is thrown away if its swap is lost. */
public final class NextVersion {
    private final StoreContext context;
    private final Version head;
    private final long number;
    private final Map<Integer, TableEntry.Builder> tables = new HashMap<>();
    private final List<ShardEntry> shards;
    private final StampMap.Builder stamps;
    private final LogEntry.Builder entry = LogEntry.newBuilder();
    private Catalog catalog;

    public NextVersion(StoreContext context, RootOrBuilder root, long head) {
        this(context, context.repository().version(root, head), root.getNextVersion());
    }

    public NextVersion(StoreContext context, Version head, long number) {
        FeatureNames.checkWritable("version " + head.getEntry().getNumber(), head.getFeatures());
        this.context = context;
        this.head = head;
        this.number = number;
        this.shards = new ArrayList<>(head.getShardsList());
        this.stamps = head.getStamps().toBuilder();
        this.catalog = context.catalog(head.getTablesList());
        head.getTablesList().forEach(table -> tables.put(table.getId(), table.toBuilder()));
    }

    public Version head() {
        return head;
    }

    public long number() {
        return number;
    }

    public Catalog catalog() {
        return catalog;
    }

    /** Sets the tables. One that is new is empty. */
    public void catalog(Catalog next) {
        catalog = next;
        for (TableDef table : next.tables()) {
            tables.computeIfAbsent(
                    table.id(),
                    unused -> table.expires()
                            ? TableEntry.newBuilder().setChanged(number)
                            : TableEntry.newBuilder().setChanged(number).setRows(0));
        }
    }

    /** To be changed in place. */
    public List<ShardEntry> shards() {
        return shards;
    }

    public StampMap.Builder stamps() {
        return stamps;
    }

    public boolean hasLineage() {
        return catalog.tables().stream().anyMatch(TableDef::lineage);
    }

    /** Notes that a table's rows changed, by these counts if they are known. */
    public void rowsChanged(int table, @Nullable ChangeCounts counts) {
        TableEntry.Builder changed = requireNonNull(tables.get(table)).setChanged(number);
        if (counts != null && changed.hasRows()) {
            changed.setRows(changed.getRows() + counts.inserted() - counts.deleted());
        } else {
            changed.clearRows();
        }
    }

    /** Notes a table's exact number of rows, unless they expire. */
    public void rowCount(TableDef table, long rows) {
        if (!table.expires()) {
            requireNonNull(tables.get(table.id())).setRows(rows);
        }
    }

    public void counts(ChangeCounts counts) {
        entry.setCounts(RowCounts.newBuilder()
                .setInserted(counts.inserted())
                .setUpdated(counts.updated())
                .setDeleted(counts.deleted()));
    }

    public void mergedFrom(long source) {
        entry.addParents(source);
    }

    public List<TableEntry> tableEntries() {
        return catalog.tables().stream()
                .map(table ->
                        table.describe(requireNonNull(tables.get(table.id()))).build())
                .toList();
    }

    /** The version as it stands, for reading before the commit. It writes nothing. */
    public Version.Builder preview(String mode) {
        Features.Builder features = catalog.features();
        if (stamps.getFilesCount() > 0) {
            features.addRead(FeatureNames.STAMP_FILES).addWrite(FeatureNames.STAMP_FILES);
        }
        return Version.newBuilder()
                .setEntry(entry)
                .setMode(mode)
                .addAllTables(tableEntries())
                .addAllShards(shards)
                .setStamps(stamps)
                .setFeatures(features);
    }

    public Version.Builder build(String mode) {
        StampMaps.spill(context.repository(), stamps, context.options().stampBudget(), number);
        return preview(mode);
    }
}
