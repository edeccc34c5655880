package dev.cairn.jdbc.internal.query;

import java.util.ArrayList;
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
    /** Starts the name of a column whose values are handed on as they are stored. No stored name starts with a space. */
    static final String EXACT = " exact ";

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

    CairnRead withExact(int field, RelDataType type) {
        List<String> more = new ArrayList<>(columns);
        more.add(EXACT + columns.get(field));
        return new CairnRead(getCluster(), table, relation, type, more, access, limit);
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

    /** The rows as Calcite holds them: an array, or the value of the only column. */
    Enumerable<Object> rows() {
        List<String> stored = columns.stream()
                .map(name -> name.startsWith(EXACT) ? name.substring(EXACT.length()) : name)
                .toList();
        return relation.rows(access, stored, limit).select(values -> {
            Arrays.setAll(values, i -> columns.get(i).startsWith(EXACT) ? values[i] : SqlValues.toSql(values[i]));
            return values.length == 1 ? values[0] : values;
        });
    }

    @Override
    public Result implement(EnumerableRelImplementor implementor, Prefer prefer) {
        PhysType type = PhysTypeImpl.of(implementor.getTypeFactory(), getRowType(), JavaRowFormat.ARRAY);
        return implementor.result(type, Blocks.toBlock(implementor.stash(rows(), Enumerable.class)));
    }
}
