package dev.cairn.errors;

/**
 * The store is not in the state that the call needs: a table moved on, a branch is frozen or a shard is claimed. Nothing
 * was changed. Read again and retry.
 */
public final class ConflictException extends CairnException {
    private static final long serialVersionUID = 1L;

    public ConflictException(String message) {
        super(message, null);
    }
}
