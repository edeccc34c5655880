package dev.cairn.s3.internal;

import dev.cairn.errors.InvalidInputException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where on S3 a store is.
 *
 * @param prefix empty, or ending in a slash; it is taken as written, with no URL decoding
 */
record S3Address(String bucket, String prefix) {
    private static final Pattern FORM = Pattern.compile("(?i)s3://([a-z0-9][a-z0-9._-]{1,253}[a-z0-9])(?:/(.*?))?/*");

    static S3Address parse(String location) {
        Matcher parts = FORM.matcher(location);
        if (!parts.matches()) {
            throw new InvalidInputException(
                    "expected an address of the form s3://bucket/prefix, found '" + location + "'");
        }
        String path = parts.group(2);
        if (path == null || path.isEmpty()) {
            return new S3Address(parts.group(1), "");
        }
        for (String segment : path.split("/", -1)) {
            // Servers and proxies differ on what these mean.
            if (segment.isEmpty() || segment.equals(".") || segment.equals("..")) {
                throw new InvalidInputException(
                        "the prefix of '" + location + "' has a part that is empty, '.' or '..'");
            }
        }
        return new S3Address(parts.group(1), path + "/");
    }

    String key(String name) {
        return prefix + name;
    }

    boolean holds(String key) {
        return key.startsWith(prefix);
    }

    /** The object name of a key that this address holds. */
    String name(String key) {
        return key.substring(prefix.length());
    }

    @Override
    public String toString() {
        String folder = "s3://" + bucket + "/" + prefix;
        return folder.substring(0, folder.length() - 1);
    }
}
