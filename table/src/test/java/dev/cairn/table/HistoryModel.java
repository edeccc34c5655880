package dev.cairn.table;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a store's versions should hold, in plain maps. */
final class HistoryModel {
    /** Stands for the version that will publish a row. */
    static final long UNPUBLISHED = 0;

    record Item(int key, long amount, @Nullable String note) {}

    /** A row with its lineage. The model has ids of its own, which must pair off with the store's. */
    record Tracked(Item item, long id, long created, long updated) {
        Tracked publishedAs(long version) {
            return new Tracked(
                    item, id, created == UNPUBLISHED ? version : created, updated == UNPUBLISHED ? version : updated);
        }
    }

    record Place(String table, int key) {}

    record Merged(Map<Place, Tracked> rows, Set<Place> conflicts) {}

    private final Map<Long, Map<Place, Tracked>> versions = new HashMap<>(Map.of(0L, Map.of()));
    private final Map<Long, Set<Long>> ancestors = new HashMap<>(Map.of(0L, Set.of(0L)));
    private long nextId;

    long newest() {
        return versions.size() - 1L;
    }

    /** A copy, to be changed at will. */
    Map<Place, Tracked> rows(long version) {
        return new HashMap<>(versions.get(version));
    }

    long commit(Map<Place, Tracked> rows, List<Long> parents) {
        long version = newest() + 1;
        Map<Place, Tracked> published = new HashMap<>(rows);
        published.replaceAll((place, row) -> row.publishedAs(version));
        versions.put(version, published);
        Set<Long> line = new HashSet<>(Set.of(version));
        parents.forEach(parent -> line.addAll(ancestors.get(parent)));
        ancestors.put(version, line);
        return version;
    }

    void put(Map<Place, Tracked> rows, String table, Item item) {
        rows.compute(
                new Place(table, item.key()),
                (place, old) -> old == null
                        ? new Tracked(item, nextId++, UNPUBLISHED, UNPUBLISHED)
                        : old.item.equals(item) ? old : new Tracked(item, old.id, old.created, UNPUBLISHED));
    }

    /** The common ancestors that are no ancestor of another. */
    List<Long> mergeBases(long a, long b) {
        Set<Long> common = new HashSet<>(ancestors.get(a));
        common.retainAll(ancestors.get(b));
        return common.stream()
                .filter(base -> common.stream()
                        .noneMatch(other ->
                                !other.equals(base) && ancestors.get(other).contains(base)))
                .sorted(Comparator.reverseOrder())
                .toList();
    }

    Merged merge(long target, long source, OnConflict rule) {
        List<Map<Place, Tracked>> bases =
                mergeBases(target, source).stream().map(versions::get).toList();
        Map<Place, Tracked> rows = rows(target);
        Set<Place> conflicts = new HashSet<>();
        for (Place place : differing(rows, versions.get(source))) {
            Tracked ours = rows.get(place);
            Tracked theirs = versions.get(source).get(place);
            if (bases.stream().allMatch(base -> same(base.get(place), theirs))) {
                continue;
            }
            if (!bases.stream().allMatch(base -> same(base.get(place), ours))) {
                conflicts.add(place);
                if (rule != OnConflict.SOURCE) {
                    continue;
                }
            }
            if (theirs == null) {
                rows.remove(place);
            } else {
                Tracked base = bases.get(0).get(place);
                boolean onlySourceReinserted =
                        base != null && ours != null && ours.id == base.id && theirs.id != base.id;
                Tracked identity = ours == null || onlySourceReinserted ? theirs : ours;
                rows.put(place, new Tracked(theirs.item, identity.id, identity.created, UNPUBLISHED));
            }
        }
        return new Merged(rows, conflicts);
    }

    static List<Place> differing(Map<Place, Tracked> a, Map<Place, Tracked> b) {
        return Stream.concat(a.keySet().stream(), b.keySet().stream())
                .distinct()
                .filter(place -> !same(a.get(place), b.get(place)))
                .toList();
    }

    static ChangeCounts counts(Map<Place, Tracked> before, Map<Place, Tracked> after) {
        List<Place> changed = differing(before, after);
        long inserted =
                changed.stream().filter(place -> !before.containsKey(place)).count();
        long deleted =
                changed.stream().filter(place -> !after.containsKey(place)).count();
        return new ChangeCounts(inserted, changed.size() - inserted - deleted, deleted);
    }

    static Optional<Item> item(@Nullable Tracked row) {
        return Optional.ofNullable(row).map(Tracked::item);
    }

    static boolean same(@Nullable Tracked a, @Nullable Tracked b) {
        return item(a).equals(item(b));
    }
}
