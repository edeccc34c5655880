package dev.cairn.table.internal.change;

import static java.util.Objects.requireNonNull;

import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.codec.internal.Limits;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.StorageException;
import dev.cairn.kv.internal.ClosedException;
import dev.cairn.kv.internal.KvReader;
import dev.cairn.kv.internal.Resources;
import dev.cairn.snapshot.internal.Commit;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.CommitResult;
import dev.cairn.table.DuplicateKeys;
import dev.cairn.table.SchemaChange;
import dev.cairn.table.StagedTable;
import dev.cairn.table.TableOptions;
import dev.cairn.table.Validator;
import dev.cairn.table.View;
import dev.cairn.table.WriteMode;
import dev.cairn.table.WritePlan;
import dev.cairn.table.internal.catalog.Binding;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.Edit;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.load.Fold;
import dev.cairn.table.internal.load.ShardLoader;
import dev.cairn.table.internal.load.Stage;
import dev.cairn.table.internal.load.StagedReader;
import dev.cairn.table.internal.plan.BuiltShard;
import dev.cairn.table.internal.plan.PlannedWrite;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.SourcedTables;
import dev.cairn.table.internal.read.StoreContext;
import dev.cairn.table.internal.read.TableSource;
import dev.cairn.table.internal.read.TableState;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The implementation of {@link ChangeSet}. */
public final class StagedChanges extends SourcedTables implements ChangeSet {
    /** A table's staged edits, and the rules that they are applied by. */
    static final class Staging {
        final Stage stage;
        final WriteMode mode;
        DuplicateKeys duplicates;

        Staging(Stage stage, WriteMode mode) {
            this.stage = stage;
            this.mode = mode;
            this.duplicates = mode == WriteMode.MERGE ? DuplicateKeys.LAST_WINS : DuplicateKeys.REFUSE;
        }
    }

    private final Target target;
    private final StoreContext context;
    private final Upload upload;
    private final OpenVersion base;
    private final BiFunction<OpenVersion, Consumer<String>, View> views;
    private final Instant started;
    private final Map<Integer, Staging> stagings = new LinkedHashMap<>();
    private final Map<Integer, Distribution> distributions = new LinkedHashMap<>();
    private final Map<Integer, TableState> states = new HashMap<>();
    private final Set<String> used = ConcurrentHashMap.newKeySet();
    private final List<Validator> validators = new ArrayList<>();
    private final AtomicBoolean closed = new AtomicBoolean();
    private Catalog catalog;
    private int nextIdRange = 1;

    /** {@code views} makes a view that takes over one hold on a version, and tells which tables are read through it. */
    public StagedChanges(Target target, BiFunction<OpenVersion, Consumer<String>, View> views) {
        if (target.holder() != null) {
            target.holder().catchUp();
        }
        this.target = target;
        this.context = target.context();
        this.views = views;
        this.upload = new Upload(context, root -> List.of(chooseBase(target, root)));
        this.base = Resources.orClose(List.of(upload), () -> upload.openBase(0));
        this.catalog = base.catalog();
        this.started = context.options().clock().instant();
        context.dependents().add(this);
    }

    /** The version that a change starts from. A repeated commit must get as far as finding its earlier self. */
    public static long chooseBase(Target target, Root root) {
        Commit commit = target.commit();
        if (commit.earlier(target.repository(), root).isPresent()) {
            return Roots.branch(root, commit.branchId()).getHead();
        }
        long head = commit.expectingAnyHead().check(root).getHead();
        if (commit.expected() >= 0 && !Roots.isRetained(root, commit.expected())) {
            commit.check(root);
        }
        return commit.expected() >= 0 ? commit.expected() : head;
    }

    @Override
    protected Catalog catalog() {
        if (closed.get()) {
            throw new ClosedException("the change set");
        }
        return catalog;
    }

    @Override
    protected TableDef lookUp(String name) {
        used.add(Limits.checkName("table", name));
        return catalog().get(name);
    }

    @Override
    protected TableSource source(TableDef table) {
        return new TableSource() {
            @Override
            public TableState current() {
                TableDef current = catalog().current(table);
                return states.computeIfAbsent(table.id(), unused -> state(current));
            }

            @Override
            public Held hold(OptionalLong scope, BooleanSupplier manyBuckets) {
                return new Held(current(), () -> {});
            }
        };
    }

    private TableState state(TableDef table) {
        Staging staging = stagings.get(table.id());
        List<TableState.Shard> shards = new ArrayList<>();
        for (Snapshot shard : base.snapshots()) {
            KvReader stored =
                    base.files().read(Snapshots.part(shard, table.id()).getRunsList());
            shards.add(new TableState.Shard(
                    StoredVersion.range(shard),
                    staging == null
                            ? stored
                            : new StagedReader(
                                    staging.stage,
                                    fold(table, staging),
                                    stored,
                                    upload.stamper().epoch())));
        }
        return new TableState(
                table,
                shards,
                started::getEpochSecond,
                context.versions(base.manifest().getStamps()),
                -2 - upload.ticket().number());
    }

    private Fold fold(TableDef table, Staging staging) {
        return new Fold(table, staging.mode, staging.duplicates, started);
    }

    @Override
    public long baseVersion() {
        return base.number();
    }

    @Override
    public StagedTable<Row> stage(String table, WriteMode mode) {
        return stage(lookUp(table).wholeRows(), mode);
    }

    @Override
    public <T extends Record> StagedTable<T> stage(String table, Class<T> type, WriteMode mode) {
        return stage(lookUp(table).bind(type), mode);
    }

    private <T> StagedTable<T> stage(Binding<T> binding, WriteMode mode) {
        requireNonNull(mode, "mode");
        TableDef table = binding.table();
        if (distributions.containsKey(table.id())) {
            throw new InvalidInputException(table + " is distributed, and cannot be staged too");
        }
        Staging staging = context.call(() -> stagings.computeIfAbsent(
                table.id(),
                unused -> new Staging(new Stage(upload.scratch(), table.keys().buckets()), mode)));
        if (staging.mode != mode) {
            throw new InvalidInputException(
                    table + " is staged in mode " + staging.mode + " already, and cannot take " + mode);
        }
        states.remove(table.id());
        return new StagedRows<>(this, source(table), binding, staging);
    }

    void add(Staging staging, byte[] key, Edit edit) {
        long memory = 0;
        for (Staging each : stagings.values()) {
            memory += each.stage.memory();
        }
        // Before adding, so that a call that fails has staged nothing.
        if (memory >= context.options().sortMemory()) {
            stagings.values().forEach(each -> each.stage.spill(stagings.size() == 1));
        }
        staging.stage.add(key, edit);
    }

    void setDuplicates(Staging staging, DuplicateKeys rule) {
        staging.duplicates = requireNonNull(rule);
        states.clear();
    }

    @Override
    public WritePlan distribute(String name, WriteMode mode, DuplicateKeys duplicates) {
        TableDef table = lookUp(name);
        if (stagings.containsKey(table.id()) || distributions.containsKey(table.id())) {
            throw new InvalidInputException(table + " is staged or distributed already");
        }
        Fold fold = new Fold(table, requireNonNull(mode, "mode"), requireNonNull(duplicates, "duplicates"), started);
        PlannedWrite plan = new PlannedWrite(base, upload.ticket(), fold, nextIdRange);
        nextIdRange += plan.shards();
        distributions.put(table.id(), new Distribution(plan));
        return plan;
    }

    @Override
    public void include(WritePlan.Output output) {
        catalog();
        for (Distribution distribution : distributions.values()) {
            if (output instanceof BuiltShard built && built.plan() == distribution.plan.id()) {
                distribution.include(built);
                return;
            }
        }
        throw new InvalidInputException("the output (" + output + ") is of no table that this change set distributes");
    }

    @Override
    public void createTable(String name, Schema schema, TableOptions options) {
        catalog = context.evolution().create(catalog(), name, schema, options);
        used.add(name);
    }

    @Override
    public void alterTable(String name, SchemaChange... changes) {
        TableDef table = lookUp(name);
        catalog = context.evolution().alter(catalog, name, List.of(changes));
        used.add(catalog.current(table).name());
        states.remove(table.id());
    }

    @Override
    public void dropTable(String name) {
        TableDef table = lookUp(name);
        catalog = catalog.without(table);
        distributions.remove(table.id());
        Staging staging = context.call(() -> stagings.remove(table.id()));
        if (staging != null) {
            staging.stage.close();
        }
    }

    @Override
    public void validate(Validator validator) {
        catalog();
        validators.add(requireNonNull(validator));
    }

    @Override
    public CommitResult commit() {
        return context.call(this::commitAndClose);
    }

    private CommitResult commitAndClose() {
        catalog();
        try {
            return target.earlier().orElseGet(() -> {
                ChangeCommit change = build();
                if (!validators.isEmpty() && !change.changesNothing()) {
                    try (View before = views.apply(base.retain(), used::add);
                            View staged = views.apply(change.preview(), used::add)) {
                        validators.forEach(validator -> validator.validate(before, staged));
                    }
                }
                return change.commit();
            });
        } finally {
            close();
        }
    }

    private ChangeCommit build() {
        Deltas deltas = new Deltas();
        Map<Integer, Long> replacedRows = new HashMap<>();
        stagings.forEach((id, staging) -> {
            TableDef table = requireNonNull(catalog.find(id));
            for (Snapshot shard : base.snapshots()) {
                deltas.add(
                        StoredVersion.range(shard),
                        table,
                        ShardLoader.load(
                                staging.stage, fold(table, staging), base, shard, upload.stamper(), upload.runs()));
            }
            if (staging.mode == WriteMode.REPLACE && staging.duplicates == DuplicateKeys.REFUSE) {
                replacedRows.put(id, staging.stage.count(target.allBuckets()));
            }
        });
        distributions.forEach((id, distribution) -> {
            long edits = distribution.addTo(deltas, requireNonNull(catalog.find(id)), base, upload);
            if (distribution.plan.mode() == WriteMode.REPLACE
                    && distribution.plan.duplicates() == DuplicateKeys.REFUSE) {
                replacedRows.put(id, edits);
            }
        });
        List<String> modes = Stream.concat(
                        stagings.values().stream().map(staging -> staging.mode),
                        distributions.values().stream().map(distribution -> distribution.plan.mode()))
                .map(mode -> mode.name().toLowerCase(Locale.ROOT))
                .distinct()
                .toList();
        return new ChangeCommit(
                target,
                upload,
                base.manifest(),
                catalog,
                used,
                deltas,
                replacedRows,
                modes.isEmpty() ? "schema" : modes.size() == 1 ? modes.get(0) : "mixed");
    }

    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        context.dependents().remove(this);
        List<AutoCloseable> all = new ArrayList<>(
                stagings.values().stream().map(staging -> staging.stage).toList());
        all.addAll(List.of(base, upload));
        try {
            Resources.closeAll(all);
        } catch (StorageException e) {
            // Thrown from commit(), this would say that a commit which happened did not.
            System.getLogger(StagedChanges.class.getName()).log(Level.WARNING, "a change set left temporary files", e);
        }
    }
}
