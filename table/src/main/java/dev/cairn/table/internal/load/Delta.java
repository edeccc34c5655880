package dev.cairn.table.internal.load;

import dev.cairn.snapshot.internal.format.SortedRun;
import dev.cairn.table.ChangeCounts;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * What changes in one table of one shard.
 *
 * @param runs no run or one, which goes on top of the shard's runs or, if {@code replaces}, takes their place
 */
public record Delta(List<SortedRun> runs, boolean replaces, ChangeCounts counts) implements Serializable {
    public static final Delta NONE = new Delta(List.of(), false, ChangeCounts.NONE);

    public boolean isEmpty() {
        return runs.isEmpty() && !replaces;
    }

    /** The runs of a table that had these, afterwards. */
    public List<SortedRun> onto(List<SortedRun> before) {
        return replaces ? runs : Stream.concat(runs.stream(), before.stream()).toList();
    }
}
