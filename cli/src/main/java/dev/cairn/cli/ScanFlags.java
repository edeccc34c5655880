package dev.cairn.cli;

import dev.cairn.codec.Schema;
import dev.cairn.table.Scan;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that choose a scan's rows. */
final class ScanFlags {
    @Option(
            names = "--prefix",
            paramLabel = "PART",
            description = "Only keys that start so. Repeat it for each key field.")
    private List<String> prefix = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "PART",
            description = "The lower bound, included. Repeat it for each key field.")
    private List<String> from = new ArrayList<>();

    @Option(
            names = "--to",
            paramLabel = "PART",
            description = "The upper bound, excluded. Repeat it for each key field.")
    private List<String> to = new ArrayList<>();

    @Option(names = "--reverse", description = "Last key first.")
    private boolean reverse;

    @Option(names = "--limit", paramLabel = "N", description = "At most so many rows.")
    private long limit = Long.MAX_VALUE;

    Scan scan(Schema schema) {
        Scan scan = Scan.prefix(Arguments.prefix(schema, prefix)).limit(limit);
        scan = from.isEmpty() ? scan : scan.from(Arguments.prefix(schema, from));
        scan = to.isEmpty() ? scan : scan.to(Arguments.prefix(schema, to));
        return reverse ? scan.reverse() : scan;
    }
}
