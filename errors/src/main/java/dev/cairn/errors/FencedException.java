package dev.cairn.errors;

/** The writer's claim was taken over, or the upload's ticket expired. It can never commit again. Stop. */
public final class FencedException extends CairnException {
    private static final long serialVersionUID = 1L;

    public FencedException(String message) {
        super(message, null);
    }
}
