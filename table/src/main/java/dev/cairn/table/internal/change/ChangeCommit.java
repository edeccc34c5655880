package dev.cairn.table.internal.change;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.ConflictException;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.format.Snapshot;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.CommitResult;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.read.OpenVersion;
import dev.cairn.table.internal.read.StoreContext;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The optimistic commit of built changes. It holds only if every table that was read or written is as it was in the base;
 * other tables may have changed, and are carried forward.
 *
 * @param tables the tables as the change leaves them
 * @param used the names that were looked up, whether or not such a table was there
 * @param replacedRows for each table that was replaced, its number of rows afterwards
 */
public record ChangeCommit(
        Target target,
        Upload upload,
        Version base,
        Catalog tables,
        Set<String> used,
        Deltas deltas,
        Map<Integer, Long> replacedRows,
        String mode) {
    /** The result on top of the base, for validators. The caller closes it. */
    public OpenVersion preview() {
        StoreContext context = target.context();
        NextVersion next = onto(base, context.repository().root().getNextVersion());
        List<Snapshot> snapshots = deltas.apply(next, upload, context.repository());
        countReplaced(next);
        Version.Builder version = next.preview(mode)
                .setMessage(target.commit().message())
                .setProducer(target.commit().producer())
                .putAllInputs(target.commit().inputs());
        version.getEntryBuilder()
                .setNumber(next.number())
                .addParents(base.getEntry().getNumber())
                .setTime(context.repository().now());
        return context.openUncommitted(
                version.build(),
                snapshots,
                "ticket " + upload.ticket().number(),
                context.versions(version.getStamps()));
    }

    public boolean changesNothing() {
        return deltas.isEmpty() && tables.sameAs(target.context().catalog(base.getTablesList()));
    }

    public CommitResult commit() {
        Repository repository = target.repository();
        if (!deltas.isEmpty()) {
            // Runs that have piled up are merged now, so that the swap's own attempt is short.
            deltas.apply(onto(base, 0), upload, repository);
        }
        return Target.result(target.run(own -> target.commit()
                .expectingAnyHead()
                .run(repository, (root, head) -> {
                    Version found = repository.version(root, head);
                    checkUnchanged(found);
                    if (changesNothing()) {
                        upload.ticket().redeem(root);
                        return null;
                    }
                    NextVersion next = onto(found, root.getNextVersion());
                    deltas.commit(next, upload, target, root, own);
                    countReplaced(next);
                    return next.build(mode);
                })));
    }

    private void countReplaced(NextVersion next) {
        replacedRows.forEach((table, rows) -> next.rowCount(requireNonNull(tables.find(table)), rows));
    }

    private NextVersion onto(Version head, long number) {
        NextVersion next = new NextVersion(target.context(), head, number);
        next.catalog(new Catalog(Stream.concat(
                        next.catalog().tables().stream().filter(table -> !used.contains(table.name())),
                        tables.tables().stream()
                                .filter(table -> used.contains(table.name()))
                                .map(table -> table.knowing(Objects.requireNonNullElse(
                                        next.catalog().find(table.id()), table))))
                .toList()));
        return next;
    }

    private void checkUnchanged(Version head) {
        Catalog before = target.context().catalog(base.getTablesList());
        Catalog now = target.context().catalog(head.getTablesList());
        for (String name : used) {
            TableDef expected = before.find(name);
            boolean same = expected == null
                    ? now.find(name) == null
                    : expected.sameAs(now.find(name)) && changed(base, expected) == changed(head, expected);
            if (!same) {
                long started = base.getEntry().getNumber();
                throw new ConflictException("table '" + name + "' has changed: expected "
                        + (started == 0 ? "no version" : "version " + started) + ", found version "
                        + head.getEntry().getNumber());
            }
        }
    }

    static long changed(Version version, TableDef table) {
        return StoredVersion.table(version, table.id()).orElseThrow().getChanged();
    }
}
