package dev.cairn.cli;

import dev.cairn.errors.CairnException;
import dev.cairn.errors.CommitUnknownException;
import dev.cairn.errors.ConflictException;
import dev.cairn.errors.CorruptionException;
import dev.cairn.errors.FencedException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.NewerFormatException;
import dev.cairn.errors.VersionExpiredException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.InvalidPathException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The exit codes, and the words for each failure. */
final class Exit {
    static final int DONE = 0;
    static final int NOT_FOUND = 1;
    static final int BAD_INPUT = 2;
    static final int CONFLICT = 3;
    static final int DAMAGED = 4;
    static final int IO_FAILURE = 5;

    /** A fault in Cairn itself. */
    static final int INTERNAL = 70;

    private Exit() {}

    static int wrongCall(ParameterException e, Terminal terminal) {
        if ("Missing required subcommand".equals(e.getMessage())) {
            e.getCommandLine().usage(terminal.err());
            return BAD_INPUT;
        }
        List<String> alike = e instanceof UnmatchedArgumentException unmatched ? unmatched.getSuggestions() : List.of();
        terminal.say("cairn: " + e.getMessage() + (alike.isEmpty() ? "" : "; did you mean '" + alike.get(0) + "'?"));
        terminal.say("See '" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return BAD_INPUT;
    }

    static int failure(Throwable e, Terminal terminal) {
        if (e instanceof Terminal.OutputFailure output) {
            if (output.isClosedPipe()) {
                return DONE;
            }
            terminal.say("cairn: cannot write the output: " + e.getMessage() + "; any commit was made before that");
            return IO_FAILURE;
        }
        int code = code(e);
        if (code == INTERNAL) {
            terminal.say("cairn: internal error; please report it");
            e.printStackTrace(terminal.err());
        } else if (e instanceof OutOfMemoryError) {
            terminal.say(
                    "cairn: out of memory; allow more with JAVA_OPTS=-Xmx2g. 'cairn log' shows whether a commit happened");
        } else {
            terminal.say("cairn: " + words(e instanceof UncheckedIOException wrapper ? wrapper.getCause() : e));
            if (e instanceof CommitUnknownException unknown) {
                terminal.say("It is unknown whether the commit happened. It is safe to repeat with --commit-id "
                        + unknown.commitId());
            } else if (code == IO_FAILURE) {
                terminal.say("Nothing was committed.");
            }
        }
        return code;
    }

    /** Some of the JDK's exceptions give only a path, and leave the rest to their class. */
    private static String words(@Nullable Throwable e) {
        return e instanceof AccessDeniedException denied
                ? denied.getFile() + ": permission denied"
                : e == null
                                || e.getMessage() == null
                                || (e instanceof FileSystemException file && file.getReason() == null)
                        ? String.valueOf(e)
                        : e.getMessage();
    }

    private static int code(Throwable e) {
        if (e instanceof InvalidInputException
                || e instanceof VersionExpiredException
                || e instanceof InvalidPathException) {
            return BAD_INPUT;
        } else if (e instanceof ConflictException || e instanceof FencedException) {
            return CONFLICT;
        } else if (e instanceof CorruptionException || e instanceof NewerFormatException) {
            return DAMAGED;
        }
        return e instanceof CairnException
                        || e instanceof IOException
                        || e instanceof UncheckedIOException
                        || e instanceof OutOfMemoryError
                ? IO_FAILURE
                : INTERNAL;
    }
}
