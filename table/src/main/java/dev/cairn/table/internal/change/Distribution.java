package dev.cairn.table.internal.change;

import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.plan.BuiltShard;
import dev.cairn.table.internal.plan.PlannedWrite;
import dev.cairn.table.internal.read.OpenVersion;
import java.util.HashMap;
import java.util.Map;

/** A table whose shards are built elsewhere, and the one output that counts for each. */
final class Distribution {
    final PlannedWrite plan;
    private final Map<Integer, BuiltShard> built = new HashMap<>();

    Distribution(PlannedWrite plan) {
        this.plan = plan;
    }

    void include(BuiltShard output) {
        built.putIfAbsent(output.shard(), output);
    }

    /** Adds every shard's delta, and gives the number of edits that they were built from. */
    long addTo(Deltas deltas, TableDef table, OpenVersion base, Upload upload) {
        long edits = 0;
        for (int shard = 0; shard < plan.shards(); shard++) {
            BuiltShard output = built.get(shard);
            if (output == null) {
                throw new InvalidInputException(
                        table + " has " + plan.shards() + " shards, and no output was included for shard " + shard);
            }
            deltas.add(StoredVersion.range(base.snapshots().get(shard)), table, output.delta());
            upload.noteTidied(output.piled(), output.tidied());
            edits += output.edits();
        }
        return edits;
    }
}
