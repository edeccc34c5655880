package dev.cairn.jdbc.internal.query;

import static java.util.Objects.requireNonNull;

import dev.cairn.codec.Column;
import dev.cairn.codec.Type;
import dev.cairn.table.Scan;
import java.math.BigDecimal;
import java.util.List;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelHomogeneousShuttle;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.jspecify.annotations.Nullable;

/** Replaces each table scan by a read, and moves into it the projections, key conditions and limits above it. */
final class Pushdown extends RelHomogeneousShuttle {
    private final LongList.Hider lists;

    Pushdown(LongList.Hider lists) {
        this.lists = lists;
    }

    @Override
    public RelNode visit(TableScan scan) {
        Plan.NamedTable table = scan.getTable().unwrap(Plan.NamedTable.class);
        if (table == null) {
            // The rows so far of a recursive query.
            return scan;
        }
        Relation relation = table.relation();
        return new CairnRead(
                scan.getCluster(),
                String.join(".", scan.getTable().getQualifiedName()),
                relation,
                scan.getRowType(),
                scan.getRowType().getFieldNames(),
                Access.ALL,
                Long.MAX_VALUE);
    }

    @Override
    public RelNode visit(RelNode original) {
        RelNode node = super.visit(original);
        if (node instanceof Project project && project.getInput() instanceof CairnRead read) {
            return project(project, read);
        }
        if (node instanceof Filter filter
                && filter.getInput() instanceof CairnRead read
                && read.access.equals(Access.ALL)
                && read.limit == Long.MAX_VALUE) {
            return filter(filter, read);
        }
        if (node instanceof Sort sort && sort.fetch instanceof RexLiteral) {
            BigDecimal rows = count(sort.fetch).add(count(sort.offset)).min(BigDecimal.valueOf(Long.MAX_VALUE));
            List<RelFieldCollation> order = sort.getCollation().getFieldCollations();
            RelNode input = order.isEmpty()
                    ? limit(sort.getInput(), rows.longValue())
                    : sort.getInput() instanceof CairnRead read
                            ? firstInOrder(read, order, rows.longValue())
                            : sort.getInput();
            return sort.copy(sort.getTraitSet(), List.of(input));
        }
        return node;
    }

    private static BigDecimal count(@Nullable RexNode node) {
        return node instanceof RexLiteral literal
                ? requireNonNull(literal.getValueAs(BigDecimal.class))
                : BigDecimal.ZERO;
    }

    private static RelNode project(Project project, CairnRead read) {
        if (!project.getProjects().isEmpty()
                && project.getProjects().stream().allMatch(RexInputRef.class::isInstance)) {
            return read.withColumns(
                    project.getProjects().stream()
                            .map(ref -> ((RexInputRef) ref).getIndex())
                            .toList(),
                    project.getRowType());
        }
        List<Integer> used =
                RelOptUtil.InputFinder.bits(project.getProjects(), null).asList();
        List<Integer> fields = used.isEmpty() ? List.of(0) : used;
        RelDataType type = project.getCluster()
                .getTypeFactory()
                .createStructType(fields.stream()
                        .map(read.getRowType().getFieldList()::get)
                        .toList());
        List<RexNode> shifted = new RexShuttle() {
            @Override
            public RexNode visitInputRef(RexInputRef ref) {
                return new RexInputRef(fields.indexOf(ref.getIndex()), ref.getType());
            }
        }.apply(project.getProjects());
        return project.copy(project.getTraitSet(), read.withColumns(fields, type), shifted, project.getRowType());
    }

    private RelNode filter(Filter filter, CairnRead read) {
        List<KeyField> key = read.relation.key().stream()
                .map(column -> new KeyField(column.type(), read.columns.indexOf(column.name())))
                .toList();
        if (key.isEmpty()) {
            return filter;
        }
        RexBuilder rex = filter.getCluster().getRexBuilder();
        KeyCondition split = KeyCondition.of(key, lists.reveal(RexUtil.expandSearch(rex, null, filter.getCondition())));
        if (split.access().equals(Access.ALL)) {
            return filter;
        }
        CairnRead narrowed = read.withRows(split.access(), read.limit);
        return split.rest().isEmpty()
                ? narrowed
                : filter.copy(
                        filter.getTraitSet(),
                        narrowed,
                        RexUtil.flatten(rex, RexUtil.composeConjunction(rex, lists.apply(split.rest()))));
    }

    /** Limits a single scan, if the order that is asked for is the key's or its reverse. */
    private static RelNode firstInOrder(CairnRead read, List<RelFieldCollation> order, long rows) {
        if (!(read.access instanceof Access.Scans access)
                || access.scans().size() != 1
                || read.limit != Long.MAX_VALUE) {
            return read;
        }
        Scan scan = access.scans().get(0);
        List<Column> key = read.relation.key();
        int next = scan.prefixParts().size();
        boolean descending = order.get(0).getDirection().isDescending();
        for (RelFieldCollation field : order) {
            if (next == key.size()
                    || !key.get(next).name().equals(read.columns.get(field.getFieldIndex()))
                    || field.getDirection().isDescending() != descending
                    || !sortsAlike(key.get(next).type(), field.equals(order.get(order.size() - 1)))) {
                return read;
            }
            next++;
        }
        Scan ordered = scan.isByBucket() ? Scan.all() : scan;
        return read.withRows(new Access.Scans(List.of(descending ? ordered.reverse() : ordered)), rows);
    }

    /** SQL orders text by UTF-16 unit, and leaves the times of one millisecond to the next field. */
    private static boolean sortsAlike(Type type, boolean last) {
        return !type.equals(Type.STRING)
                && (last || !List.of(Type.TIME, Type.TIMESTAMP, Type.INSTANT).contains(type));
    }

    private static RelNode limit(RelNode node, long rows) {
        if (node instanceof Project project && !project.containsOver()) {
            return project.copy(project.getTraitSet(), List.of(limit(project.getInput(), rows)));
        }
        return node instanceof CairnRead read ? read.withRows(read.access, Math.min(rows, read.limit)) : node;
    }
}
