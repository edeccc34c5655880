package dev.cairn.table.internal.verify;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.CorruptionException;
import dev.cairn.errors.VersionExpiredException;
import dev.cairn.snapshot.internal.Recent;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.Snapshots;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.snapshot.internal.format.TableEntry;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.BucketRange;
import dev.cairn.table.VerifyReport;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.read.StoreContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

/** Reads every retained version. What versions share is checked once, and its damage is reported against all of them. */
public final class Verifier {
    private final StoreContext context;
    private final Repository repository;
    private final Map<Object, Optional<CorruptionException>> checked = new HashMap<>();
    private final Recent<RunCheck.Rows> scanned = new Recent<>(4096);
    private final Map<String, String> messages = new TreeMap<>();
    private final Map<String, Set<Long>> affected = new HashMap<>();
    private long files;
    private long bytes;

    private Verifier(StoreContext context) {
        this.context = context;
        this.repository = context.repository();
    }

    /** The context must be fresh, so that nothing is answered from a cache. */
    public static VerifyReport run(StoreContext context) {
        return new Verifier(context).run();
    }

    private VerifyReport run() {
        Root root = repository.root();
        long[] versions = Roots.retained(root).toArray();
        for (long number = 1; number < root.getNextVersion(); number++) {
            long entry = number;
            passes(
                    Roots.isRetained(root, entry) ? entry : 0,
                    () -> repository.log().entry(root, entry));
        }
        for (long number : versions) {
            try {
                passes(number, () -> checkVersion(root, number));
            } catch (VersionExpiredException e) {
                // Cleanup retired it meanwhile, so there is nothing left to check.
            }
        }
        Root after = repository.root();
        List<VerifyReport.Problem> problems = new ArrayList<>();
        messages.forEach((file, message) -> {
            List<Long> standing = requireNonNull(affected.get(file)).stream()
                    .filter(number -> Roots.isRetained(after, number))
                    .toList();
            if (!standing.isEmpty()) {
                problems.add(new VerifyReport.Problem(
                        file,
                        message,
                        standing.stream().filter(number -> number > 0).toList()));
            }
        });
        return new VerifyReport(versions.length, files, bytes, List.copyOf(problems));
    }

    private boolean passes(long version, Runnable check) {
        try {
            check.run();
            return true;
        } catch (CorruptionException e) {
            messages.putIfAbsent(e.file(), String.valueOf(e.getMessage()));
            affected.computeIfAbsent(e.file(), unused -> new TreeSet<>()).add(version);
            return false;
        }
    }

    private boolean passesOnce(long version, Object subject, Runnable check) {
        Optional<CorruptionException> damage = checked.get(subject);
        if (damage == null) {
            try {
                check.run();
                damage = Optional.empty();
            } catch (CorruptionException e) {
                damage = Optional.of(e);
            }
            checked.put(subject, damage);
        }
        return damage.map(found -> passes(version, () -> {
                    throw found;
                }))
                .orElse(true);
    }

    private boolean isWhole(long version, FileRef file) {
        return passesOnce(version, file, () -> {
            files++;
            bytes += file.getLength();
            repository.objects().verify(file);
        });
    }

    private void checkVersion(Root root, long number) {
        FileRef manifest = repository.log().entry(root, number).getManifest();
        if (!isWhole(number, manifest)) {
            return;
        }
        Version version = repository.version(root, number);
        boolean stampsWhole =
                allPass(version.getStamps().getFilesList().stream().map(file -> isWhole(number, file)));
        LongUnaryOperator versions = context.versions(version.getStamps());
        Catalog catalog = context.catalog(version.getTablesList());
        Map<Integer, Long> rows = new HashMap<>();
        boolean whole = stampsWhole;
        for (ShardEntry shard : version.getShardsList()) {
            if (shard.hasSnapshot() && !isWhole(number, shard.getSnapshot())) {
                whole = false;
                continue;
            }
            Snapshot snapshot = repository.snapshot(shard);
            whole &= allPass(Snapshots.files(snapshot).map(file -> isWhole(number, file)));
            BucketRange buckets = StoredVersion.range(shard);
            // Damage to one file hides nothing in the others.
            for (TableDef table : catalog.tables()) {
                List<SortedRun> runs = Snapshots.part(snapshot, table.id()).getRunsList();
                RunCheck check = new RunCheck(context, table, buckets);
                List<Object> subject = List.of(
                        table.id(),
                        Snapshots.ssts(runs)
                                .map(file -> file.getSst().getName())
                                .toList());
                whole &= allPass(Snapshots.ssts(runs)
                                .map(file -> isWhole(number, file.getSst())
                                        && isWhole(number, file.getIndex())
                                        && passesOnce(number, List.of(file, buckets), () -> check.file(file))))
                        && stampsWhole
                        && passes(number, () -> {
                            RunCheck.Rows found =
                                    scanned.get(subject, () -> check.rows(shard.getSnapshot(), runs, versions));
                            check.lineage(shard.getSnapshot(), found, versions, number);
                            rows.merge(table.id(), found.count(), Long::sum);
                        });
            }
        }
        for (TableEntry table : version.getTablesList()) {
            if (whole && table.hasRows() && table.getRows() != rows.getOrDefault(table.getId(), 0L)) {
                throw new CorruptionException(
                        repository.objects().address(manifest.getName()),
                        "it gives table '" + table.getName() + "' " + table.getRows() + " rows, and its files hold "
                                + rows.get(table.getId()));
            }
        }
    }

    /** Runs every check, even after one has failed. */
    private static boolean allPass(Stream<Boolean> results) {
        return !results.toList().contains(false);
    }
}
