package dev.cairn.jdbc.internal.query;

import dev.cairn.codec.Column;
import java.util.List;
import org.apache.calcite.linq4j.Enumerable;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;

/** Something that a query can read as a table. */
public interface Relation {
    RelDataType rowType(RelDataTypeFactory types);

    /** The key fields by which a read can be narrowed, if it can. */
    default List<Column> key() {
        return List.of();
    }

    /** Some columns of at most {@code limit} rows, in Cairn's classes. Each enumeration reads them again. */
    Enumerable<Object[]> rows(Access access, List<String> columns, long limit);
}
