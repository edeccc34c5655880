package dev.cairn.errors;

/** A disk or the network failed. A commit that throws this did not happen. Wait and retry, or reopen. */
public final class StorageException extends CairnException {
    private static final long serialVersionUID = 1L;

    public StorageException(String message) {
        super(message, null);
    }

    /** The cause's own words are appended to {@code message}. */
    public StorageException(String message, Throwable cause) {
        super(message + ": " + (cause instanceof CairnException ? cause.getMessage() : cause.toString()), cause);
    }
}
