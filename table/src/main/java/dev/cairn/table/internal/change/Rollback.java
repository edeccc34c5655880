package dev.cairn.table.internal.change;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.CorruptionException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.snapshot.internal.Epochs;
import dev.cairn.snapshot.internal.format.RootOrBuilder;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.table.BucketRange;
import dev.cairn.table.CommitResult;
import dev.cairn.table.Ref;
import dev.cairn.table.internal.catalog.Catalog;
import dev.cairn.table.internal.catalog.Refs;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.lineage.StampMaps;
import dev.cairn.table.internal.read.StoreContext;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes a new version with an earlier one's content. */
public final class Rollback {
    private static final String MODE = "rollback";

    private Rollback() {}

    /** The whole branch: its tables and all its shards. */
    public static CommitResult run(Target target, Ref to) {
        // Looked up first, so that a name means what it meant before the holder published.
        return target.earlier()
                .orElseGet(() -> run(
                        target,
                        Refs.resolve(target.repository(), target.repository().root(), to)));
    }

    private static CommitResult run(Target target, long number) {
        StoreContext context = target.context();
        return Target.result(target.run(own -> target.commit().run(target.repository(), (root, head) -> {
            Version earlier = target.repository().version(root, number);
            Version current = readHead(target, root, head);
            if (current != null && sameContent(context, earlier, current)) {
                return null;
            }
            Epochs.clear(root, target.commit().branchId(), 0, root.getBuckets(), own, true);
            NextVersion next = new NextVersion(context, earlier, root.getNextVersion());
            boolean sameTables = current != null && next.catalog().sameAs(context.catalog(current.getTablesList()));
            if (current != null) {
                learn(next, context, current);
            }
            // A shard that stays as it is keeps its entry, so that its writer may go on with its unpublished writes.
            next.shards()
                    .replaceAll(shard -> (sameTables ? requireNonNull(current).getShardsList() : List.<ShardEntry>of())
                            .stream()
                                    .filter(kept -> sameShard(kept, shard))
                                    .findFirst()
                                    .orElseGet(() -> shard.toBuilder()
                                            .setReplaced(next.number())
                                            .build()));
            return next.build(MODE);
        })));
    }

    /** Only some shards, which must be shards of the earlier version too. The tables stay as they are. */
    public static void runOn(Target target, Ref to, Collection<BucketRange> shards) {
        long number = Refs.resolve(target.repository(), target.repository().root(), to);
        target.run(own -> target.commit().run(target.repository(), (root, head) -> {
            Version earlier = target.repository().version(root, number);
            NextVersion next = new NextVersion(target.context(), root, head);
            next.shards().replaceAll(current -> {
                if (!shards.contains(StoredVersion.range(current))) {
                    return current;
                }
                ShardEntry restored = earlier.getShardsList().stream()
                        .filter(shard -> StoredVersion.range(shard).equals(StoredVersion.range(current)))
                        .findFirst()
                        .orElseThrow(() -> new InvalidInputException("version " + number + " has no shard of "
                                + StoredVersion.range(current) + "; roll the whole branch back instead"));
                return sameShard(current, restored)
                        ? current
                        : restored.toBuilder().setReplaced(next.number()).build();
            });
            if (next.shards().equals(next.head().getShardsList())) {
                return null;
            }
            checkFits(next.catalog(), target.context().catalog(earlier.getTablesList()), number);
            learn(next, target.context(), earlier);
            next.catalog().tables().forEach(table -> next.rowsChanged(table.id(), null));
            return next.build(MODE);
        }));
    }

    private static void checkFits(Catalog tables, Catalog earlier, long number) {
        for (TableDef table : tables.tables()) {
            Optional<String> column =
                    Narrowing.find(table, Objects.requireNonNullElse(earlier.find(table.id()), table));
            if (column.isPresent()) {
                throw new InvalidInputException("the rows of version " + number + " do not fit column '" + column.get()
                        + "' of " + table + " as it is now; roll the whole branch back instead");
            }
        }
    }

    /** A rollback is the way out of a damaged head, so it does without one. */
    private static @Nullable Version readHead(Target target, RootOrBuilder root, long head) {
        try {
            return target.repository().version(root, head);
        } catch (CorruptionException e) {
            return null;
        }
    }

    /** Adds the schemas and stamps that another version's rows may use. */
    private static void learn(NextVersion next, StoreContext context, Version other) {
        Catalog known = context.catalog(other.getTablesList());
        next.catalog(new Catalog(next.catalog().tables().stream()
                .map(table -> table.knowing(Objects.requireNonNullElse(known.find(table.id()), table)))
                .toList()));
        StampMaps.join(next.stamps(), other.getStamps());
    }

    private static boolean sameContent(StoreContext context, Version a, Version b) {
        return context.catalog(a.getTablesList()).sameAs(context.catalog(b.getTablesList()))
                && a.getShardsCount() == b.getShardsCount()
                && IntStream.range(0, a.getShardsCount()).allMatch(i -> sameShard(a.getShards(i), b.getShards(i)));
    }

    private static boolean sameShard(ShardEntry a, ShardEntry b) {
        return a.toBuilder()
                .clearReplaced()
                .build()
                .equals(b.toBuilder().clearReplaced().build());
    }
}
