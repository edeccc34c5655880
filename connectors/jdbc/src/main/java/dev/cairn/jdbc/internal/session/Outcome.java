package dev.cairn.jdbc.internal.session;

import java.util.Iterator;
import org.apache.calcite.rel.type.RelDataType;

/** What a statement gives. */
public sealed interface Outcome {
    /** The number of rows that it changed. */
    record Count(long rows) implements Outcome {}

    /** A query's rows, in Cairn's classes for their types. The caller closes them. */
    record Rows(RelDataType type, Iterator<Object[]> values, Runnable release) implements Outcome, AutoCloseable {
        @Override
        public void close() {
            release.run();
        }
    }
}
