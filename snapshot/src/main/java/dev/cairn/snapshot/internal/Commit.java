package dev.cairn.snapshot.internal;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.CommitUnknownException;
import dev.cairn.errors.ConflictException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.snapshot.internal.format.BranchState;
import dev.cairn.snapshot.internal.format.LogEntry;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.RootOrBuilder;
import dev.cairn.snapshot.internal.format.ShardEntry;
import dev.cairn.snapshot.internal.format.Version;
import dev.cairn.snapshot.internal.objects.Envelope;
import dev.cairn.snapshot.internal.objects.ObjectName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A request to make a version on a branch. It is won, lost or unknown, and a failure deletes nothing.
 *
 * @param commitId the caller's id, which finds an earlier commit of its own; without one, an id is made up
 * @param expected the head that the branch must have, or -1 for any
 */
public record Commit(
        String branchId,
        @Nullable String commitId,
        long expected,
        String message,
        String producer,
        Map<String, String> inputs) {
    /** Makes the next version from the newest root. It runs again after each lost swap. */
    public interface Draft {
        /**
         * Gives the version's mode, tables, shards, stamps and features, and in its entry any counts and second parent.
         * Its number will be the root's next. Changes to the root are committed with it.
         *
         * @return null if no version is needed
         */
        Version.@Nullable Builder build(Root.Builder root, long head);
    }

    /** The version that was made, now or by an earlier commit with the same id, or else the branch's head. */
    public record Outcome(boolean created, LogEntry entry) {}

    public static Commit on(String branchId) {
        return new Commit(branchId, null, -1, "", "", Map.of());
    }

    public Commit expecting(long head) {
        return new Commit(branchId, commitId, head, message, producer, inputs);
    }

    public Commit expectingAnyHead() {
        return expecting(-1);
    }

    /** The outcome of an earlier commit with this one's id. */
    public Optional<Outcome> earlier(Repository repository, RootOrBuilder root) {
        return commitId == null
                ? Optional.empty()
                : repository.log().findCommit(root, branchId, commitId).map(entry -> new Outcome(true, entry));
    }

    /** The branch, which must be able to take this commit. */
    public BranchState check(RootOrBuilder root) {
        BranchState branch = Roots.branch(root, branchId);
        Roots.checkNotFrozen(branch);
        if (expected >= 0 && expected != branch.getHead()) {
            throw new ConflictException("expected version " + expected + " at the head of branch '" + branch.getName()
                    + "', found version " + branch.getHead());
        }
        return branch;
    }

    public Outcome run(Repository repository, Draft draft) {
        String id = commitId != null ? commitId : ObjectName.randomId();
        try {
            return repository.attempt(
                    root -> earlier(repository, root).orElseGet(() -> attempt(repository, root, draft, id)));
        } catch (RootFile.OutcomeUnknown e) {
            throw new CommitUnknownException(
                    "it is unknown whether commit '" + id + "' happened: " + e.getMessage(),
                    id,
                    requireNonNull(e.getCause()));
        }
    }

    private Outcome attempt(Repository repository, Root.Builder root, Draft draft, String id) {
        BranchState branch = check(root);
        Version.Builder version = draft.build(root, branch.getHead());
        if (version == null) {
            return new Outcome(
                    false,
                    repository.log().entry(root, Roots.branch(root, branchId).getHead()));
        }
        checkCoverage(version.getShardsList(), root.getBuckets());
        LogEntry.Builder entry = version.getEntry().toBuilder()
                .setNumber(root.getNextVersion())
                .clearParents()
                .addParents(branch.getHead())
                .addAllParents(version.getEntry().getParentsList())
                // Times rise with numbers whatever the clocks say, so an instant names one version.
                .setTime(Math.max(repository.now(), root.getLastCommitTime() + 1))
                .setCommitId(id)
                .setBranchId(branchId);
        version.setEntry(entry).setMessage(message).setProducer(producer).putAllInputs(inputs);
        entry.setManifest(repository
                .objects()
                .write(
                        new ObjectName(ObjectName.VERSIONS, entry.getNumber(), 0).fresh(""),
                        Envelope.VERSION.wrap(version.build())));
        repository.log().append(root, entry.build());
        Roots.replaceBranch(root, branch.toBuilder().setHead(entry.getNumber()).build());
        return new Outcome(true, entry.build());
    }

    /** Refuses shards, in bucket order, that leave a gap or overlap. */
    public static void checkCoverage(List<ShardEntry> shards, int buckets) {
        int next = 0;
        for (ShardEntry shard : shards) {
            if (shard.getFirstBucket() != next) {
                throw new InvalidInputException(
                        shard.getFirstBucket() > next
                                ? "no shard covers buckets " + next + " to " + (shard.getFirstBucket() - 1)
                                : "two shards cover bucket " + shard.getFirstBucket());
            }
            next = shard.getEndBucket();
        }
        if (next != buckets) {
            throw new InvalidInputException("the shards cover " + next + " buckets, and the store has " + buckets);
        }
    }
}
