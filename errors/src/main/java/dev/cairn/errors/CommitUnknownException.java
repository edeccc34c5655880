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

    public String commitId() {
        return commitId;
    }
}
