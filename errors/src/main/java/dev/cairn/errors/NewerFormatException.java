package dev.cairn.errors;

/** The data uses a format or feature that this release does not know. Nothing was changed. Upgrade. */
public final class NewerFormatException extends CairnException {
    private static final long serialVersionUID = 1L;

    public NewerFormatException(String message) {
        super(message, null);
    }
}
