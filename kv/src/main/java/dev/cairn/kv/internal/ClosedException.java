package dev.cairn.kv.internal;

/** A call reached something that is closed. A handle that follows a changing state may try again on the newer one. */
public final class ClosedException extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    public ClosedException(String what) {
        super(what + " is closed");
    }
}
