package dev.cairn.jdbc.internal.query;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.type.SqlTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Calcite computes with whole milliseconds. Where a query only passes a stored time on, the value travels beside that
 * number as an opaque field, and so keeps its nanoseconds.
 */
final class ExactTimes {
    private ExactTimes() {}

    static RelNode keep(RelNode plan) {
        RelNode kept = plan;
        int width = plan.getRowType().getFieldCount();
        List<Integer> fields = new ArrayList<>(IntStream.range(0, width).boxed().toList());
        for (int i = 0; i < width; i++) {
            RelNode wider = holdsTime(plan.getRowType().getFieldList().get(i).getType()) ? append(kept, i) : null;
            if (wider != null) {
                kept = wider;
                fields.set(i, last(kept));
            }
        }
        return last(kept) < width ? plan : select(kept, fields);
    }

    private static boolean holdsTime(RelDataType type) {
        return switch (type.getSqlTypeName()) {
            case TIME, TIMESTAMP, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> true;
            case ARRAY -> holdsTime(requireNonNull(type.getComponentType()));
            case MAP -> holdsTime(requireNonNull(type.getKeyType())) || holdsTime(requireNonNull(type.getValueType()));
            case ROW -> type.getFieldList().stream().anyMatch(field -> holdsTime(field.getType()));
            default -> false;
        };
    }

    /** The node with the stored value of a field as one more field, or null if that field is computed. */
    private static @Nullable RelNode append(RelNode node, int field) {
        if (node instanceof CairnRead read) {
            RelDataType type = read.getCluster()
                    .getTypeFactory()
                    .builder()
                    .addAll(read.getRowType().getFieldList())
                    .add(CairnRead.EXACT + last(read), SqlTypeName.ANY)
                    .nullable(true)
                    .build();
            return read.withExact(field, type);
        }
        if (node instanceof Filter || node instanceof Sort) {
            RelNode input = append(node.getInput(0), field);
            return input == null ? null : node.copy(node.getTraitSet(), List.of(input));
        }
        if (node instanceof Project project && project.getProjects().get(field) instanceof RexInputRef ref) {
            RelNode input = append(project.getInput(), ref.getIndex());
            if (input == null) {
                return null;
            }
            List<RexNode> items = new ArrayList<>(project.getProjects());
            items.add(RexInputRef.of(last(input), input.getRowType()));
            return LogicalProject.create(input, List.of(), items, (List<String>) null, project.getVariablesSet());
        }
        return node instanceof Join join ? append(join, field) : null;
    }

    private static @Nullable RelNode append(Join join, int field) {
        int leftWidth = last(join.getLeft()) + 1;
        if (field >= leftWidth) {
            RelNode right = append(join.getRight(), field - leftWidth);
            return right == null ? null : join.copy(join.getTraitSet(), List.of(join.getLeft(), right));
        }
        RelNode left = append(join.getLeft(), field);
        if (left == null) {
            return null;
        }
        RelNode wider = join.copy(
                join.getTraitSet(),
                RexUtil.shift(join.getCondition(), leftWidth, 1),
                left,
                join.getRight(),
                join.getJoinType(),
                join.isSemiJoinDone());
        List<Integer> order =
                new ArrayList<>(IntStream.rangeClosed(0, last(wider)).boxed().toList());
        order.add(order.remove(leftWidth));
        return select(wider, order);
    }

    private static int last(RelNode node) {
        return node.getRowType().getFieldCount() - 1;
    }

    private static RelNode select(RelNode input, List<Integer> fields) {
        List<RexInputRef> items = fields.stream()
                .map(field -> RexInputRef.of(field, input.getRowType()))
                .toList();
        Project project = LogicalProject.create(input, List.of(), items, (List<String>) null, Set.of());
        return input instanceof CairnRead read ? read.withColumns(fields, project.getRowType()) : project;
    }
}
