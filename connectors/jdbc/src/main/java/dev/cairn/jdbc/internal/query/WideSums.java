package dev.cairn.jdbc.internal.query;

import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.rel.RelHomogeneousShuttle;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.tools.RelBuilder;

/**
 * A sum of BIGINT is a decimal and an average of integers a double, so that neither overflows. Calcite's code adds only
 * values of the result's type, so they are cast first.
 */
final class WideSums extends RelHomogeneousShuttle {
    private final RelBuilder builder;
    private final RexBuilder rex;

    WideSums(RelBuilder builder) {
        this.builder = builder;
        this.rex = builder.getRexBuilder();
    }

    @Override
    public RelNode visit(RelNode original) {
        RelNode node = super.visit(original);
        if (node instanceof Aggregate aggregate) {
            return widen(aggregate);
        }
        return node.accept(new RexShuttle() {
            @Override
            public RexNode visitOver(RexOver over) {
                return over.getOperands().size() == 1
                                && isNarrow(over.getKind(), over.getOperands().get(0), over.getType())
                        ? withOperand(over, cast(over.getOperands().get(0), over.getType()))
                        : over;
            }
        });
    }

    private RexNode withOperand(RexOver over, RexNode operand) {
        return rex.makeOver(
                over.getType(),
                over.getAggOperator(),
                List.of(operand),
                over.getWindow().partitionKeys,
                over.getWindow().orderKeys,
                over.getWindow().getLowerBound(),
                over.getWindow().getUpperBound(),
                over.getWindow().getExclude(),
                over.getWindow().isRows(),
                true,
                false,
                over.isDistinct(),
                over.ignoreNulls());
    }

    private RelNode widen(Aggregate aggregate) {
        List<RexNode> fields =
                new ArrayList<>(rex.identityProjects(aggregate.getInput().getRowType()));
        List<AggregateCall> calls = new ArrayList<>();
        for (AggregateCall call : aggregate.getAggCallList()) {
            RexNode operand =
                    call.getArgList().size() == 1 ? fields.get(call.getArgList().get(0)) : null;
            if (operand != null && isNarrow(call.getAggregation().getKind(), operand, call.getType())) {
                calls.add(call.withArgList(List.of(fields.size())));
                fields.add(cast(operand, call.getType()));
            } else {
                calls.add(call);
            }
        }
        RelNode input = builder.push(aggregate.getInput()).project(fields).build();
        return aggregate.copy(aggregate.getTraitSet(), input, aggregate.getGroupSet(), aggregate.getGroupSets(), calls);
    }

    private static boolean isNarrow(SqlKind function, RexNode operand, RelDataType result) {
        return (function == SqlKind.SUM || function == SqlKind.SUM0 || function.belongsTo(SqlKind.AVG_AGG_FUNCTIONS))
                && SqlTypeUtil.isIntType(operand.getType())
                && !SqlTypeUtil.isIntType(result);
    }

    private RexNode cast(RexNode operand, RelDataType result) {
        RelDataTypeFactory types = rex.getTypeFactory();
        return rex.makeAbstractCast(
                types.createTypeWithNullability(result, operand.getType().isNullable()), operand, false);
    }
}
