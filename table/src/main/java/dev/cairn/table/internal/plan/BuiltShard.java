package dev.cairn.table.internal.plan;

import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.WritePlan;
import dev.cairn.table.internal.load.Delta;
import java.util.List;

/**
 * The implementation of {@link WritePlan.Output}.
 *
 * @param piled the table's runs in the base, with the delta applied
 * @param tidied the same rows, in fewer runs if those were too many
 */
public record BuiltShard(long plan, int shard, Delta delta, long edits, List<SortedRun> piled, List<SortedRun> tidied)
        implements WritePlan.Output {
    @Override
    public ChangeCounts counts() {
        return delta.counts();
    }

    @Override
    public String toString() {
        return "shard " + shard + ": " + counts();
    }
}
