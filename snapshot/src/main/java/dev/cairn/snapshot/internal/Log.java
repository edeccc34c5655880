package dev.cairn.snapshot.internal;

import dev.cairn.errors.CorruptionException;
import dev.cairn.snapshot.internal.format.LogChunk;
import dev.cairn.snapshot.internal.format.LogEntry;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.RootOrBuilder;
import dev.cairn.snapshot.internal.objects.CheckedObjects;
import dev.cairn.snapshot.internal.objects.Envelope;
import dev.cairn.snapshot.internal.objects.ObjectName;
import dev.cairn.snapshot.internal.objects.ObjectStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Every version's number, parents, time and commit id. The newest entries are in the root; earlier ones are in chunks that
 * cleanup never deletes, so ancestry is always known.
 */
public final class Log {
    /** How many of the store's latest versions are searched for a repeated commit id. */
    public static final int COMMIT_ID_WINDOW = 1024;

    static final int CHUNK = 64;

    private final ObjectStore store;
    private final CheckedObjects objects;
    private final Recent<LogChunk> chunks = new Recent<>(64);

    Log(ObjectStore store, CheckedObjects objects) {
        this.store = store;
        this.objects = objects;
    }

    /** A chunk holds only committed entries, so whoever writes it writes the same, and its name needs no random part. */
    private static String chunkName(long version) {
        return ObjectName.LOG + "/" + (version - 1) / CHUNK;
    }

    public LogEntry entry(RootOrBuilder root, long version) {
        if (version == 0) {
            return LogEntry.getDefaultInstance();
        }
        long firstInTail = root.getNextVersion() - root.getTailCount();
        if (version >= firstInTail) {
            return root.getTail((int) (version - firstInTail));
        }
        String name = chunkName(version);
        int index = (int) ((version - 1) % CHUNK);
        return chunks.get(name, () -> {
                    byte[] bytes = store.read(name);
                    if (bytes == null) {
                        throw new CorruptionException(objects.address(name), "the file is missing");
                    }
                    LogChunk chunk = Envelope.LOG.unwrap(objects.address(name), bytes, LogChunk.parser());
                    if (!chunk.getStoreId().equals(root.getStoreId())
                            || chunk.getEntriesCount() != CHUNK
                            || chunk.getEntries(index).getNumber() != version) {
                        throw new CorruptionException(
                                objects.address(name), "it is another chunk, or one of another store");
                    }
                    Manifests.checkLog(objects.address(name), chunk.getEntriesList(), version - index);
                    return chunk;
                })
                .getEntries(index);
    }

    void append(Root.Builder root, LogEntry entry) {
        if (root.getTailCount() == CHUNK) {
            String name = chunkName(root.getTail(0).getNumber());
            byte[] chunk = Envelope.LOG.wrap(LogChunk.newBuilder()
                    .setStoreId(root.getStoreId())
                    .addAllEntries(root.getTailList())
                    .build());
            // A chunk that is there and whole may be the only copy by now, and is not put at risk of a damaged upload.
            if (!Arrays.equals(store.read(name), chunk)) {
                objects.write(name, chunk);
            }
            root.clearTail();
        }
        root.addTail(entry).setNextVersion(entry.getNumber() + 1).setLastCommitTime(entry.getTime());
    }

    /** The version that a commit with this id made on a branch, if it is within the window. */
    public Optional<LogEntry> findCommit(RootOrBuilder root, String branchId, String commitId) {
        long newest = root.getNextVersion() - 1;
        return LongStream.iterate(newest, n -> n > Math.max(0, newest - COMMIT_ID_WINDOW), n -> n - 1)
                .mapToObj(number -> entry(root, number))
                .filter(entry -> entry.getCommitId().equals(commitId)
                        && entry.getBranchId().equals(branchId))
                .findFirst();
    }

    /** A version, its first parent, and so on, without version 0. */
    public Stream<LogEntry> firstParents(RootOrBuilder root, long version) {
        return Stream.iterate(
                entry(root, version), entry -> entry.getNumber() != 0, entry -> entry(root, entry.getParents(0)));
    }

    /** The common ancestors of two versions that are no ancestor of another, newest first. There is always one. */
    public List<Long> mergeBases(RootOrBuilder root, long a, long b) {
        final int both = 3;
        final int belowBase = 4;
        TreeMap<Long, Integer> frontier = new TreeMap<>(Map.of(a, 1));
        frontier.merge(b, 2, (x, y) -> x | y);
        List<Long> bases = new ArrayList<>();
        // A parent's number is below its child's, so taking the highest first sees a version after all its children.
        while (frontier.values().stream().anyMatch(marks -> marks < belowBase)) {
            Map.Entry<Long, Integer> next = frontier.pollLastEntry();
            int marks = next.getValue();
            if (marks == both) {
                bases.add(next.getKey());
                marks |= belowBase;
            }
            for (long parent : entry(root, next.getKey()).getParentsList()) {
                frontier.merge(parent, marks, (x, y) -> x | y);
            }
        }
        return bases;
    }

    /** At least the merge bases of every pair among some versions, found in one pass down the log. */
    Set<Long> meetingPoints(RootOrBuilder root, Set<Long> heads) {
        TreeMap<Long, List<Set<Long>>> frontier = new TreeMap<>();
        heads.forEach(head -> frontier.put(head, new ArrayList<>(List.of(Set.of(head)))));
        Set<Long> points = new HashSet<>();
        while (!frontier.isEmpty()) {
            Map.Entry<Long, List<Set<Long>>> next = frontier.pollLastEntry();
            Set<Long> reachedBy = next.getValue().size() == 1
                    ? next.getValue().get(0)
                    : next.getValue().stream().flatMap(Set::stream).collect(Collectors.toSet());
            if (!next.getValue().contains(reachedBy)) {
                points.add(next.getKey());
            }
            if (frontier.isEmpty()) {
                break; // All lines of descent have met.
            }
            for (long parent : entry(root, next.getKey()).getParentsList()) {
                frontier.computeIfAbsent(parent, unused -> new ArrayList<>()).add(reachedBy);
            }
        }
        return points;
    }
}
