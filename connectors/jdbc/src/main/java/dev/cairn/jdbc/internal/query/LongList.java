package dev.cairn.jdbc.internal.query;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelHomogeneousShuttle;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.schema.impl.ScalarFunctionImpl;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.calcite.sql.type.ReturnTypes;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.sql.validate.SqlUserDefinedFunction;
import org.jspecify.annotations.Nullable;

/**
 * A long {@code IN} list as a hash set. Calcite takes cubic time to simplify such a list, and its code for one overflows a
 * method, so it is shown a function that it cannot look into.
 */
public final class LongList {
    private static final int SHORTEST = 20;

    private static final SqlUserDefinedFunction IN_LIST = function("IN_LIST", "contains");
    private static final SqlUserDefinedFunction PAIR = function("PAIR", "pair");

    private final List<List<RexLiteral>> rows;
    private final Set<Object> values = new HashSet<>();

    private LongList(List<List<RexLiteral>> rows) {
        this.rows = rows;
        rows.forEach(row -> values.add(
                row.stream().map(LongList::value).reduce(LongList::pair).orElseThrow()));
    }

    /** For generated code. */
    public static @Nullable Boolean contains(Object list, @Nullable Object value) {
        return value == null ? null : ((LongList) list).values.contains(comparable(value));
    }

    /** For generated code, which nests pairs to make a row. */
    public static Object pair(Object first, Object second) {
        return List.of(comparable(first), comparable(second));
    }

    private static Object comparable(Object value) {
        return value instanceof BigDecimal number
                ? number.stripTrailingZeros()
                : value instanceof Number number ? comparable(BigDecimal.valueOf(number.longValue())) : value;
    }

    private static Object value(RexLiteral literal) {
        Class<?> type = SqlTypeUtil.isCharacter(literal.getType())
                ? String.class
                : SqlTypeUtil.isDate(literal.getType()) ? Integer.class : BigDecimal.class;
        return comparable(requireNonNull(literal.getValueAs(type)));
    }

    private static SqlUserDefinedFunction function(String name, String method) {
        return new SqlUserDefinedFunction(
                new SqlIdentifier(name, SqlParserPos.ZERO),
                SqlKind.OTHER_FUNCTION,
                ReturnTypes.BOOLEAN_NULLABLE,
                null,
                null,
                requireNonNull(ScalarFunctionImpl.create(LongList.class, method)));
    }

    /** Hides a query's long lists, and puts each among the variables that its code can read. */
    static final class Hider extends RexShuttle {
        private final RexBuilder rex;
        private final Map<String, Object> variables;

        Hider(RexBuilder rex, Map<String, Object> variables) {
            this.rex = rex;
            this.variables = variables;
        }

        RelNode hide(RelNode plan) {
            return plan.accept(new RelHomogeneousShuttle() {
                @Override
                public RelNode visit(RelNode node) {
                    return super.visit(node).accept(Hider.this);
                }
            });
        }

        @Override
        public RexNode visitSubQuery(RexSubQuery query) {
            return super.visitSubQuery(query.clone(hide(query.rel)));
        }

        @Override
        public RexNode visitCall(RexCall call) {
            if (!call.isA(SqlKind.OR) || call.getOperands().size() < SHORTEST) {
                return super.visitCall(call);
            }
            Map<List<RexNode>, List<List<RexLiteral>>> lists = new LinkedHashMap<>();
            List<RexNode> options = new ArrayList<>();
            for (RexNode option : call.getOperands()) {
                List<RexNode> terms = RelOptUtil.conjunctions(option);
                // A row with a null in it is neither in a list nor out of it, which a set cannot say.
                if (!terms.isEmpty()
                        && terms.stream()
                                .allMatch(term -> isEquality(term)
                                        && (terms.size() == 1 || !term.getType().isNullable()))) {
                    lists.computeIfAbsent(
                                    terms.stream().map(term -> operand(term, 0)).toList(), unused -> new ArrayList<>())
                            .add(terms.stream()
                                    .map(term -> (RexLiteral) operand(term, 1))
                                    .toList());
                } else {
                    options.add(option.accept(this));
                }
            }
            lists.forEach((fields, rows) ->
                    options.add(rows.size() < SHORTEST ? spelledOut(fields, rows) : lookUp(fields, rows)));
            RexNode hidden = RexUtil.composeDisjunction(rex, options);
            return hidden.getType().equals(call.getType()) ? hidden : rex.makeCast(call.getType(), hidden);
        }

        private static boolean isEquality(RexNode term) {
            if (!term.isA(SqlKind.EQUALS) || !(operand(term, 1) instanceof RexLiteral literal) || literal.isNull()) {
                return false;
            }
            List<RelDataType> types = List.of(operand(term, 0).getType(), literal.getType());
            return RexUtil.isDeterministic(term)
                    && (types.stream().allMatch(SqlTypeUtil::isExactNumeric)
                            || types.stream().allMatch(SqlTypeUtil::isDate)
                            || (types.get(0).getSqlTypeName() == SqlTypeName.VARCHAR
                                    && SqlTypeUtil.isCharacter(types.get(1))));
        }

        private RexNode lookUp(List<RexNode> fields, List<List<RexLiteral>> rows) {
            int index = variables.size();
            variables.put("?" + index, new LongList(rows));
            RelDataType any = rex.getTypeFactory().createSqlType(SqlTypeName.ANY);
            RexNode row = fields.stream()
                    .reduce((first, second) -> rex.makeCall(any, PAIR, List.of(first, second)))
                    .orElseThrow();
            return rex.makeCall(IN_LIST, rex.makeDynamicParam(any, index), row);
        }

        /** A condition with its lists spelled out again. */
        RexNode reveal(RexNode condition) {
            return condition.accept(new RexShuttle() {
                @Override
                public RexNode visitCall(RexCall call) {
                    if (!call.getOperator().equals(IN_LIST)) {
                        return super.visitCall(call);
                    }
                    LongList list = (LongList)
                            requireNonNull(variables.get(operand(call, 0).toString()));
                    return spelledOut(fields(operand(call, 1)), list.rows);
                }
            });
        }

        private static List<RexNode> fields(RexNode row) {
            if (!(row instanceof RexCall call && call.getOperator().equals(PAIR))) {
                return List.of(row);
            }
            List<RexNode> fields = new ArrayList<>(fields(operand(row, 0)));
            fields.add(operand(row, 1));
            return fields;
        }

        private RexNode spelledOut(List<RexNode> fields, List<List<RexLiteral>> rows) {
            return RexUtil.composeDisjunction(
                    rex,
                    rows.stream()
                            .map(row -> RexUtil.composeConjunction(
                                    rex,
                                    IntStream.range(0, row.size())
                                            .mapToObj(i ->
                                                    rex.makeCall(SqlStdOperatorTable.EQUALS, fields.get(i), row.get(i)))
                                            .toList()))
                            .toList());
        }

        private static RexNode operand(RexNode call, int index) {
            return ((RexCall) call).getOperands().get(index);
        }
    }
}
