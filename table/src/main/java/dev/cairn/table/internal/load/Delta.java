package dev.cairn.table.internal.load;

import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.table.ChangeCounts;
import java.util.List;

/**
 * What changes in one table of one shard.
 *
 * @param runs no run or one, which goes on top of the shard's runs or, if {@code replaces}, takes their place
 */
public record Delta(List<SortedRun> runs, boolean replaces, ChangeCounts counts) {
    public static final Delta NONE = new Delta(List.of(), false, ChangeCounts.NONE);

    public boolean isEmpty() {
        return runs.isEmpty() && !replaces;
    }
}
