package dev.cairn.kv.internal.sst;

import dev.cairn.kv.internal.Gate;
import dev.cairn.kv.internal.Resources;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** SST files, indexed and opened as a published snapshot's are. */
final class OpenRuns implements AutoCloseable {
    final List<IndexedSst> files = new ArrayList<>();
    final List<Run> runs;
    final RunSet reader;
    private final Gate gate = new Gate("the test's runs");

    OpenRuns(List<List<Path>> paths) {
        BlockCache cache = new BlockCache(64 << 10);
        runs = paths.stream()
                .map(run -> new Run(run.stream().map(sst -> open(sst, cache)).toList()))
                .toList();
        reader = new RunSet(runs, gate);
    }

    static Path indexOf(Path sst) {
        return sst.resolveSibling(sst.getFileName() + ".idx");
    }

    private Run.Part open(Path sst, BlockCache cache) {
        SstSummary summary = HashIndexWriter.write(sst, indexOf(sst));
        IndexedSst file = IndexedSst.open(sst, indexOf(sst), summary.fingerprint(), cache);
        files.add(file);
        return part(summary, file);
    }

    static Run.Part part(SstSummary summary, IndexedSst file) {
        return new Run.Part(summary.smallest(), summary.largest(), summary.keys(), () -> file);
    }

    @Override
    public void close() {
        gate.close();
        Resources.closeAll(files);
    }
}
