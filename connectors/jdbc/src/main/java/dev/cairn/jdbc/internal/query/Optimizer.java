package dev.cairn.jdbc.internal.query;

import java.util.List;
import java.util.Map;
import org.apache.calcite.adapter.enumerable.EnumerableConvention;
import org.apache.calcite.adapter.enumerable.EnumerableRel;
import org.apache.calcite.adapter.enumerable.EnumerableRules;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.plan.RelOptPlanner;
import org.apache.calcite.plan.RelOptRule;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.plan.hep.HepPlanner;
import org.apache.calcite.plan.hep.HepProgram;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelRoot;
import org.apache.calcite.rel.core.RelFactories;
import org.apache.calcite.rel.metadata.DefaultRelMetadataProvider;
import org.apache.calcite.rel.rules.CoreRules;
import org.apache.calcite.sql2rel.ConvertToChecked;
import org.apache.calcite.sql2rel.RelDecorrelator;
import org.apache.calcite.sql2rel.RelFieldTrimmer;
import org.apache.calcite.tools.Program;
import org.apache.calcite.tools.Programs;
import org.apache.calcite.tools.RelBuilder;

/** Moves conditions down to their tables, narrows the reads, and then lets Calcite choose how to run the rest. */
final class Optimizer {
    private static final List<RelOptRule> TO_THE_TABLES = List.of(
            CoreRules.FILTER_REDUCE_EXPRESSIONS,
            CoreRules.FILTER_INTO_JOIN,
            CoreRules.JOIN_CONDITION_PUSH,
            CoreRules.FILTER_PROJECT_TRANSPOSE,
            CoreRules.FILTER_SET_OP_TRANSPOSE,
            CoreRules.FILTER_AGGREGATE_TRANSPOSE,
            CoreRules.FILTER_MERGE);

    private Optimizer() {}

    /** The logical plan, with its reads. {@code variables} gets what the plan's code will look up. */
    static RelNode narrow(RelRoot root, Map<String, Object> variables) {
        RelOptCluster cluster = root.rel.getCluster();
        LongList.Hider lists = new LongList.Hider(cluster.getRexBuilder(), variables);
        RelBuilder builder = RelFactories.LOGICAL_BUILDER.create(cluster, null);

        RelNode plan = run(Programs.subQuery(DefaultRelMetadataProvider.INSTANCE), lists.hide(root.project()));
        plan = RelDecorrelator.decorrelateQuery(plan, builder);
        plan = rewrite(plan.accept(new WideSums(builder)), TO_THE_TABLES);
        // So that a key of one side of a join narrows the other side too.
        plan = rewrite(rewrite(plan, List.of(CoreRules.JOIN_PUSH_TRANSITIVE_PREDICATES)), TO_THE_TABLES);
        return new RelFieldTrimmer(null, builder).trim(plan).accept(new Pushdown(lists));
    }

    /** The plan that runs. */
    static EnumerableRel physical(RelNode logical) {
        if (logical instanceof CairnRead read) {
            return read;
        }
        RelOptCluster cluster = logical.getCluster();
        RelOptPlanner planner = cluster.getPlanner();
        // An overflow is an error, not a wrong number.
        RelNode plan = logical.accept(new ConvertToChecked(cluster.getRexBuilder(), true));

        RelOptUtil.registerDefaultRules(planner, false, false);
        // Both hold their inputs sorted in memory, which gains nothing here.
        planner.removeRule(EnumerableRules.ENUMERABLE_MERGE_JOIN_RULE);
        planner.removeRule(EnumerableRules.ENUMERABLE_MERGE_UNION_RULE);
        // Keeps only the first rows of an ORDER BY with a LIMIT.
        planner.addRule(EnumerableRules.ENUMERABLE_LIMIT_SORT_RULE);
        RelTraitSet traits =
                plan.getTraitSet().replace(EnumerableConvention.INSTANCE).simplify();
        planner.setRoot(plan.getTraitSet().equals(traits) ? plan : planner.changeTraits(plan, traits));
        return (EnumerableRel) run(Programs.calc(DefaultRelMetadataProvider.INSTANCE), planner.findBestExp());
    }

    private static RelNode rewrite(RelNode plan, List<RelOptRule> rules) {
        HepPlanner planner =
                new HepPlanner(HepProgram.builder().addRuleCollection(rules).build());
        planner.setExecutor(plan.getCluster().getPlanner().getExecutor());
        planner.setRoot(plan);
        return planner.findBestExp();
    }

    private static RelNode run(Program program, RelNode plan) {
        return program.run(plan.getCluster().getPlanner(), plan, plan.getTraitSet(), List.of(), List.of());
    }
}
