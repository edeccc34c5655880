package dev.cairn.table.internal.serve;

import dev.cairn.errors.InvalidInputException;
import dev.cairn.kv.internal.Resources;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.internal.lineage.StampIndex;
import dev.cairn.table.internal.read.StoreContext;
import java.util.List;

/** Opens a store with all that reading it needs. */
public final class Contexts {
    private static final int DEFAULT_BUCKETS = 64;

    private Contexts() {}

    public static StoreContext open(String location, StoreOptions options) {
        return of(Repository.open(location, options.clock()), options);
    }

    public static StoreContext openOrCreate(String location, StoreOptions options) {
        return of(
                Repository.openOrCreate(
                        location, options.clock(), options.buckets().orElse(DEFAULT_BUCKETS), options.shards()),
                options);
    }

    /** Takes over the repository. */
    public static StoreContext of(Repository repository, StoreOptions options) {
        return Resources.orClose(List.of(repository), () -> {
            if (options.buckets().orElse(repository.buckets()) != repository.buckets()) {
                throw new InvalidInputException("expected " + options.buckets().orElseThrow() + " buckets in "
                        + repository.store().location() + ", found " + repository.buckets());
            }
            return new StoreContext(repository, options, map -> new StampIndex(repository, map));
        });
    }
}
