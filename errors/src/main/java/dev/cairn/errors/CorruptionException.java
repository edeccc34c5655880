package dev.cairn.errors;

import org.jspecify.annotations.Nullable;

/** A file is damaged or missing. Restore it, or go back to a version that does not use it. */
public final class CorruptionException extends CairnException {
    private static final long serialVersionUID = 1L;

    private final String file;

    public CorruptionException(String file, String problem) {
        this(file, problem, null);
    }

    public CorruptionException(String file, String problem, @Nullable Throwable cause) {
        super(file + " is damaged: " + problem, cause);
        this.file = file;
    }

    /** The damaged file's path, or its name in the store. */
    public String file() {
        return file;
    }
}
