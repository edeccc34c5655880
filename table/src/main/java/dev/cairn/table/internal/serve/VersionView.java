package dev.cairn.table.internal.serve;

import dev.cairn.codec.Row;
import dev.cairn.snapshot.internal.format.TableEntry;
import dev.cairn.table.Change;
import dev.cairn.table.Diff;
import dev.cairn.table.Filter;
import dev.cairn.table.ScanPlan;
import dev.cairn.table.VersionInfo;
import dev.cairn.table.View;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.diff.TableDiff;
import dev.cairn.table.internal.plan.PlannedScan;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.TableState;
import java.util.List;
import java.util.function.Consumer;

/** The implementation of {@link View}. */
public final class VersionView extends HeldTables implements View {
    private final Consumer<String> reads;

    /** Takes over one hold on the version. */
    public VersionView(OpenVersion version) {
        this(version, name -> {});
    }

    /** Also tells {@code reads} the name of each table that is looked up. */
    public VersionView(OpenVersion version, Consumer<String> reads) {
        super(version);
        this.reads = reads;
    }

    @Override
    protected TableDef lookUp(String name) {
        reads.accept(name);
        return super.lookUp(name);
    }

    @Override
    public VersionInfo version() {
        return new StoredVersion(open().manifest());
    }

    @Override
    public long rowCount(String name) {
        OpenVersion version = open();
        TableState state = version.state(lookUp(name));
        TableEntry entry =
                StoredVersion.table(version.manifest(), state.table().id()).orElseThrow();
        boolean whole = version.buckets().end() - version.buckets().first()
                == state.table().keys().buckets();
        return entry.hasRows() && whole ? entry.getRows() : state.count();
    }

    @Override
    public Diff<Row> diff(View from, String table) {
        reads.accept(table);
        return TableDiff.of(((VersionView) from)::open, this::open, table);
    }

    @Override
    public ScanPlan<Row> planScan(String table, List<String> columns, List<Filter> filters) {
        return PlannedScan.rows(open(), lookUp(table), columns, filters);
    }

    @Override
    public ScanPlan<Change<Row>> planDiff(View from, String table, List<String> columns) {
        reads.accept(table);
        return PlannedScan.changes(((VersionView) from).open(), open(), table, columns);
    }
}
