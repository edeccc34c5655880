package dev.cairn.cli;

import static java.util.Objects.requireNonNull;

import dev.cairn.errors.CommitUnknownException;
import dev.cairn.errors.InvalidInputException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** A directory store that is built out of sight, and appears whole or not at all. */
final class NewStore implements AutoCloseable {
    private final Path target;
    private final Path ancestor;
    private final TemporaryDirectory scratch;

    NewStore(Path location) throws IOException {
        target = location.toAbsolutePath();
        Path existing = target;
        while (!Files.exists(existing)) {
            existing = requireNonNull(existing.getParent());
        }
        if (!Files.isDirectory(existing)) {
            throw new InvalidInputException(
                    "cannot create a store at " + location + ": " + existing + " is not a directory");
        }
        ancestor = existing;
        scratch = new TemporaryDirectory(ancestor);
    }

    /** Whether a rename can put a store at a location. */
    static boolean canBeAt(String location) {
        return !location.contains("://") && !Files.exists(Path.of(location), LinkOption.NOFOLLOW_LINKS);
    }

    /** Where to build the store: on the file system that it will live on. */
    Path draft() {
        return scratch.path().resolve("store");
    }

    /** Moves the store to its place, or returns false if someone else has created one there meanwhile. */
    boolean putInPlace(String commitId) throws IOException {
        Files.createDirectories(requireNonNull(target.getParent()));
        try {
            Files.move(draft(), target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            if (Files.isDirectory(target)) {
                return false;
            }
            throw e;
        }
        for (Path parent = target.getParent();
                parent != null && parent.startsWith(ancestor);
                parent = parent.getParent()) {
            try (FileChannel directory = FileChannel.open(parent)) {
                directory.force(true);
            } catch (IOException e) {
                throw new CommitUnknownException(
                        "the store is at " + target + ", but may not survive a crash: " + e, commitId, e);
            }
        }
        return true;
    }

    @Override
    public void close() {
        scratch.close();
    }
}
