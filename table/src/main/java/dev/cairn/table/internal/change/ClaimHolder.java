package dev.cairn.table.internal.change;

import java.util.Set;
import java.util.function.Function;

/** A live writer, as the changes that are made through it see it. */
public interface ClaimHolder {
    String branchId();

    /** Publishes its writes, if it has any. */
    void catchUp();

    /** Stops writes, publishes, runs a change that is given the writer's epochs, and then shows the result in the live tables. */
    <T> T exclusively(Function<Set<Long>, T> change);
}
