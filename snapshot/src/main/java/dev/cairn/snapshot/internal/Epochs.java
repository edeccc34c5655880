package dev.cairn.snapshot.internal;

import dev.cairn.errors.ConflictException;
import dev.cairn.errors.FencedException;
import dev.cairn.errors.StorageException;
import dev.cairn.snapshot.internal.format.Epoch;
import dev.cairn.snapshot.internal.format.Root;
import dev.cairn.snapshot.internal.format.RootOrBuilder;
import dev.cairn.snapshot.internal.objects.ObjectName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The claims and tickets in a root. */
public final class Epochs {
    private static final long LAST_PUBLISH = Integer.MAX_VALUE;

    private Epochs() {}

    /** Registers an epoch under a new number. */
    public static Epoch add(Root.Builder root, Epoch.Builder epoch) {
        epoch.getBasesList().forEach(base -> Roots.checkRetained(root, base));
        Epoch added = epoch.setNumber(root.getNextEpoch()).build();
        if (added.getNumber() > Integer.MAX_VALUE) {
            throw new StorageException("the store has used all " + Integer.MAX_VALUE + " epochs");
        }
        root.setNextEpoch(added.getNumber() + 1).addEpochs(added);
        return added;
    }

    public static Optional<Epoch> find(RootOrBuilder root, long number) {
        return root.getEpochsList().stream()
                .filter(epoch -> epoch.getNumber() == number)
                .findFirst();
    }

    /** An epoch that must still stand. Once removed it never returns, so this fences for good. */
    public static Epoch standing(RootOrBuilder root, long number) {
        return find(root, number)
                .orElseThrow(() -> new FencedException("epoch " + number
                        + " no longer stands: its claim was taken over or released, or its ticket expired"));
    }

    public static void replace(Root.Builder root, Epoch epoch) {
        root.setEpochs(root.getEpochsList().indexOf(standing(root, epoch.getNumber())), epoch);
    }

    /** Says whether any was removed. */
    public static boolean removeIf(Root.Builder root, Predicate<Epoch> remove) {
        List<Epoch> kept = root.getEpochsList().stream().filter(remove.negate()).toList();
        boolean changed = kept.size() != root.getEpochsCount();
        root.clearEpochs().addAllEpochs(kept);
        return changed;
    }

    /**
     * Makes way for a change to some buckets of a branch. Claims on them, other than those in {@code own}, refuse it, or
     * are fenced if it takes over. Those in {@code own} stand, but can commit nothing more: their snapshots lack the change.
     */
    public static void clear(
            Root.Builder root, String branchId, int firstBucket, int endBucket, Set<Long> own, boolean takeOver) {
        List<Epoch> inTheWay = root.getEpochsList().stream()
                .filter(claim -> claim.getBranchId().equals(branchId)
                        && claim.getFirstBucket() < endBucket
                        && firstBucket < claim.getEndBucket())
                .toList();
        for (Epoch claim : inTheWay) {
            if (own.contains(claim.getNumber())) {
                replace(root, claim.toBuilder().setCommitted(LAST_PUBLISH).build());
            } else if (takeOver) {
                removeIf(root, claim::equals);
            } else {
                throw new ConflictException(
                        "buckets " + claim.getFirstBucket() + " to " + (claim.getEndBucket() - 1) + " of branch '"
                                + Roots.branch(root, branchId).getName() + "' are claimed by a writer ("
                                + claim.getDescription()
                                + "); close it, or take over");
            }
        }
    }

    /** Whether an object is in the hands of an epoch that may yet commit it. */
    public static boolean isPending(RootOrBuilder root, ObjectName name) {
        return name.owner() >= root.getNextEpoch()
                || find(root, name.owner())
                        .filter(epoch -> name.publish() > epoch.getCommitted())
                        .isPresent();
    }

    /** This process, for people who read the store's status. */
    public static String describeProcess() {
        String host = System.getenv("HOSTNAME");
        return "process " + ProcessHandle.current().pid() + (host == null ? "" : " on " + host);
    }
}
