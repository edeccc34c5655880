package dev.cairn.errors;

/**
 * The store stopped answering during a commit, which may or may not have happened. Nothing was deleted. Look the
 * {@linkplain #commitId() commit id} up, or repeat the commit with it.
 */
public final class CommitUnknownException extends CairnException {
    private static final long serialVersionUID = 1L;

    private final String commitId;

    public CommitUnknownException(String message, String commitId, Throwable cause) {
        super(message, cause);
        this.commitId = commitId;
    }

    /** The id that the caller gave the commit, or else the one that was generated for it. */
    public String commitId() {
        return commitId;
    }
}
