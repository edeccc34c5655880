package dev.cairn.errors;

import org.jspecify.annotations.Nullable;

/** The base of Cairn's failures. Each subtype says what to do next. Exceptions may be shared between threads. */
public abstract sealed class CairnException extends RuntimeException
        permits CommitUnknownException,
                ConflictException,
                CorruptionException,
                FencedException,
                InvalidInputException,
                NewerFormatException,
                StorageException,
                VersionExpiredException {
    private static final long serialVersionUID = 1L;

    CairnException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
