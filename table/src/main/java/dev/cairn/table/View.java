package dev.cairn.table;

import dev.cairn.codec.Row;

/** One version, which stays readable until the caller closes this. Safe for any number of threads. */
public interface View extends Tables, AutoCloseable {
    /** The version that this reads. */
    VersionInfo version();

    /** A table's exact number of rows, counted by a scan unless the version records it. */
    long rowCount(String table);

    /**
     * What turns a table in {@code from}, which may be any version of the same store, into the table here. Both views must
     * be open whenever the diff starts to read.
     */
    Diff<Row> diff(View from, String table);

    @Override
    void close();
}
