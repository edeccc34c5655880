package dev.cairn.jdbc.internal.query;

import java.util.Arrays;
import java.util.List;
import org.apache.calcite.adapter.enumerable.EnumerableConvention;
import org.apache.calcite.adapter.enumerable.EnumerableRel;
import org.apache.calcite.adapter.enumerable.EnumerableRelImplementor;
import org.apache.calcite.adapter.enumerable.JavaRowFormat;
import org.apache.calcite.adapter.enumerable.PhysType;
import org.apache.calcite.adapter.enumerable.PhysTypeImpl;
import org.apache.calcite.linq4j.Enumerable;
import org.apache.calcite.linq4j.tree.Blocks;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.AbstractRelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.metadata.RelMetadataQuery;
import org.apache.calcite.rel.type.RelDataType;

/** The leaf of a plan, which reads some columns of some of a table's rows. */
final class CairnRead extends AbstractRelNode implements EnumerableRel {
    final String table;
    final Relation relation;
    /** The relation's names for the fields of the row type. */
    final List<String> columns;

    final Access access;
    final long limit;

    CairnRead(
            RelOptCluster cluster,
            String table,
            Relation relation,
            RelDataType rowType,
            List<String> columns,
            Access access,
            long limit) {
        super(cluster, cluster.traitSetOf(EnumerableConvention.INSTANCE));
        this.table = table;
        this.relation = relation;
        this.rowType = rowType;
        this.columns = columns;
        this.access = access;
        this.limit = limit;
    }

    CairnRead withColumns(List<Integer> fields, RelDataType type) {
        return new CairnRead(
                getCluster(),
                table,
                relation,
                type,
                fields.stream().map(columns::get).toList(),
                access,
                limit);
    }

    CairnRead withRows(Access newAccess, long newLimit) {
        return new CairnRead(getCluster(), table, relation, getRowType(), columns, newAccess, newLimit);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return super.explainTerms(writer)
                .item("table", table)
                .item("access", access.toString())
                .item("columns", String.join(", ", columns))
                .itemIf("limit", limit, limit != Long.MAX_VALUE);
    }

    @Override
    public double estimateRowCount(RelMetadataQuery metadata) {
        return Math.max(
                1,
                Math.min(
                        limit,
                        access instanceof Access.Gets gets
                                ? gets.keys().size()
                                : access.equals(Access.ALL) ? 10_000 : 100));
    }

    @Override
    public Result implement(EnumerableRelImplementor implementor, Prefer prefer) {
        // Calcite holds a row of one column as that column's value.
        Enumerable<Object> rows = relation.rows(access, columns, limit).select(values -> {
            Arrays.setAll(values, i -> SqlValues.toSql(values[i]));
            return values.length == 1 ? values[0] : values;
        });
        PhysType type = PhysTypeImpl.of(implementor.getTypeFactory(), getRowType(), JavaRowFormat.ARRAY);
        return implementor.result(type, Blocks.toBlock(implementor.stash(rows, Enumerable.class)));
    }
}
