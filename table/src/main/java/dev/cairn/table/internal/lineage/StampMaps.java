package dev.cairn.table.internal.lineage;

import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.format.FileRef;
import dev.cairn.snapshot.internal.format.StampMap;
import dev.cairn.snapshot.internal.format.StampRun;
import dev.cairn.snapshot.internal.objects.Envelope;
import dev.cairn.snapshot.internal.objects.ObjectName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Grows and joins stamp maps. A map keeps its newest runs in the manifest and spills the rest to side files, which are merged
 * by size, so a manifest names only a logarithmic number of them.
 */
public final class StampMaps {
    private static final long INTERVALS = 0xFFFF_FFFFL;

    /** Joins bring in files of any size, whose runs mostly repeat. Past this many, all are merged into one. */
    private static final int MOST_FILES = 16;

    private StampMaps() {}

    /** Maps {@code count} stamps, from {@code first} on, to a version. */
    public static void add(StampMap.Builder map, long first, long count, long version) {
        for (int i = map.getRunsCount() - 1; i >= 0; i--) {
            StampRun run = map.getRuns(i);
            if (run.getFirst() + run.getCount() == first && count == 1) {
                long step = run.getCount() == 1 ? version - run.getVersion() : run.getStep();
                if (run.getVersion() + step * run.getCount() == version) {
                    map.setRuns(i, run.toBuilder().setCount(run.getCount() + 1).setStep(step));
                    return;
                }
            }
        }
        map.addRuns(StampRun.newBuilder().setFirst(first).setCount(count).setVersion(version));
    }

    /** Maps a stamp and all later ones of its epoch, which has ended. */
    public static void addRestOfEpoch(StampMap.Builder map, long first, long version) {
        add(map, first, (first | INTERVALS) - first + 1, version);
    }

    /** Adds all that another map knows. */
    public static void join(StampMap.Builder map, StampMap other) {
        List<StampRun> runs = distinct(Stream.concat(map.getRunsList().stream(), other.getRunsList().stream()));
        List<FileRef> files = Stream.concat(map.getFilesList().stream(), other.getFilesList().stream())
                .distinct()
                .sorted(Comparator.comparingLong(FileRef::getLength).reversed())
                .toList();
        map.clear().addAllRuns(runs).addAllFiles(files);
    }

    /** In stamp order, without those that another run covers: two branches may each have extended the same run. */
    static List<StampRun> distinct(Stream<StampRun> runs) {
        List<StampRun> kept = new ArrayList<>();
        long end = 0;
        for (StampRun run : runs.sorted(
                        Comparator.comparingLong(StampRun::getFirst).thenComparingLong(run -> -run.getCount()))
                .toList()) {
            if (run.getFirst() + run.getCount() > end) {
                kept.add(run);
                end = run.getFirst() + run.getCount();
            }
        }
        return kept;
    }

    /** Moves the runs to a side file if they take more than the budget, for the version with this number. */
    public static void spill(Repository repository, StampMap.Builder map, int budget, long version) {
        long size = StampMap.newBuilder().addAllRuns(map.getRunsList()).build().getSerializedSize();
        boolean crowded = map.getFilesCount() >= MOST_FILES;
        if (size <= budget && !crowded) {
            return;
        }
        List<StampRun> runs = new ArrayList<>(map.getRunsList());
        while (map.getFilesCount() > 0
                && (crowded || map.getFiles(map.getFilesCount() - 1).getLength() <= 2 * size)) {
            FileRef last = map.getFiles(map.getFilesCount() - 1);
            runs.addAll(repository.stampFile(last).getRunsList());
            size += last.getLength();
            map.removeFiles(map.getFilesCount() - 1);
        }
        byte[] bytes = Envelope.STAMPS.wrap(
                StampMap.newBuilder().addAllRuns(distinct(runs.stream())).build());
        map.clearRuns()
                .addFiles(repository.objects().write(new ObjectName(ObjectName.STAMPS, version, 0).fresh(""), bytes));
    }
}
