package dev.cairn.table;

import java.util.List;

/**
 * Changes to branches and tags, which apply together or not at all. Valid only inside {@link Store#editRefs}, on that
 * thread; it needs no closing. Branches and tags share one namespace, and no name is all digits. Only Cairn implements
 * this interface.
 */
public interface RefEditor {
    /** The branches, with the changes so far. */
    List<Branch> branches();

    /** Creates a branch with a generated id. It copies no data. */
    Branch createBranch(String name, Ref at);

    /** Creates a branch with an id that no other has. */
    Branch createBranch(String id, String name, Ref at);

    /** Any branch but {@code main}. Its writers carry on. */
    void renameBranch(String name, String newName);

    /** Sets a flag for listings. A hidden branch works as any other. */
    void setHidden(String branch, boolean hidden);

    /** A frozen branch refuses commits, and cannot be moved or deleted. */
    void setFrozen(String branch, boolean frozen);

    /** Points a branch at a retained version. */
    void moveBranch(String branch, Ref to);

    /** Any branch but {@code main}. */
    void deleteBranch(String branch);

    /** Lets the moves and deletions that follow fence a branch's writers, instead of being refused. */
    void takeOver();

    /** Names a retained version, and keeps it from cleanup. */
    void createTag(String name, Ref at);

    /** Leaves the version to retention. */
    void deleteTag(String name);
}
