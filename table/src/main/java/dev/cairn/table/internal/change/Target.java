package dev.cairn.table.internal.change;

import dev.cairn.snapshot.internal.Commit;
import dev.cairn.snapshot.internal.Epochs;
import dev.cairn.snapshot.internal.Repository;
import dev.cairn.snapshot.internal.Roots;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.RootOrBuilder;
import dev.cairn.table.BucketRange;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.CommitOptions;
import dev.cairn.table.CommitResult;
import dev.cairn.table.internal.catalog.StoredVersion;
import dev.cairn.table.internal.read.StoreContext;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where a change goes and on what terms.
 *
 * @param holder the writer of this branch that the change is made through, if any
 */
public record Target(
        StoreContext context,
        Commit commit,
        boolean takeOver,
        @Nullable ClaimHolder holder) {
    public static Target of(StoreContext context, CommitOptions options, @Nullable ClaimHolder writer) {
        String branchId = options.branch()
                .map(name ->
                        Roots.branchNamed(context.repository().root(), name).getId())
                .orElse(writer == null ? Roots.MAIN : writer.branchId());
        return new Target(
                context,
                commit(branchId, options),
                options.takeOver(),
                writer != null && writer.branchId().equals(branchId) ? writer : null);
    }

    public static Commit commit(String branchId, CommitOptions options) {
        return new Commit(
                branchId,
                options.commitId().orElse(null),
                options.expect().orElse(-1),
                options.message(),
                options.producer(),
                options.inputs());
    }

    public Repository repository() {
        return context.repository();
    }

    /** The branch's head, if the branch can take this commit. */
    public long head(RootOrBuilder root) {
        return commit.check(root).getHead();
    }

    /** Runs a change, which is given the epochs whose claims are not in its way. */
    public <T> T run(Function<Set<Long>, T> change) {
        return holder == null ? change.apply(Set.of()) : holder.exclusively(change);
    }

    /** Refuses, or fences, the other claims on some buckets. */
    public void clear(Root.Builder root, BucketRange buckets, Set<Long> own) {
        Epochs.clear(root, commit.branchId(), buckets.first(), buckets.end(), own, takeOver);
    }

    public BucketRange allBuckets() {
        return new BucketRange(0, repository().buckets());
    }

    /** The result of an earlier commit with this one's id. */
    public Optional<CommitResult> earlier() {
        return commit.commitId() == null
                ? Optional.empty()
                : commit.earlier(repository(), repository().root()).map(Target::result);
    }

    public static CommitResult result(Commit.Outcome outcome) {
        return outcome.created()
                ? new CommitResult(
                        CommitResult.Outcome.CREATED,
                        outcome.entry().getNumber(),
                        StoredVersion.counts(outcome.entry()))
                : new CommitResult(
                        CommitResult.Outcome.UNCHANGED, outcome.entry().getNumber(), Optional.of(ChangeCounts.NONE));
    }
}
