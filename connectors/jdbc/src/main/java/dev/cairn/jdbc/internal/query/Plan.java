package dev.cairn.jdbc.internal.query;

import dev.cairn.table.Results;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.TimeZone;
import java.util.function.Supplier;
import org.apache.calcite.DataContext;
import org.apache.calcite.adapter.enumerable.EnumerableInterpretable;
import org.apache.calcite.adapter.enumerable.EnumerableRel;
import org.apache.calcite.adapter.java.JavaTypeFactory;
import org.apache.calcite.avatica.util.Casing;
import org.apache.calcite.config.CalciteConnectionConfig;
import org.apache.calcite.config.CalciteConnectionProperty;
import org.apache.calcite.jdbc.CalciteSchema;
import org.apache.calcite.linq4j.Enumerator;
import org.apache.calcite.linq4j.Linq4j;
import org.apache.calcite.linq4j.QueryProvider;
import org.apache.calcite.plan.Contexts;
import org.apache.calcite.plan.ConventionTraitDef;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.plan.volcano.VolcanoPlanner;
import org.apache.calcite.prepare.CalciteCatalogReader;
import org.apache.calcite.rel.RelCollationTraitDef;
import org.apache.calcite.rel.RelRoot;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rel.type.TimeFrames;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexExecutorImpl;
import org.apache.calcite.runtime.Bindable;
import org.apache.calcite.runtime.CalciteContextException;
import org.apache.calcite.schema.SchemaPlus;
import org.apache.calcite.schema.impl.AbstractTable;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlOperatorTable;
import org.apache.calcite.sql.fun.SqlLibrary;
import org.apache.calcite.sql.fun.SqlLibraryOperatorTableFactory;
import org.apache.calcite.sql.parser.SqlParseException;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql.parser.babel.SqlBabelParserImpl;
import org.apache.calcite.sql.validate.SqlConformance;
import org.apache.calcite.sql.validate.SqlConformanceEnum;
import org.apache.calcite.sql.validate.SqlValidator;
import org.apache.calcite.sql.validate.SqlValidatorUtil;
import org.apache.calcite.sql2rel.SqlToRelConverter;
import org.jspecify.annotations.Nullable;

/** A query that Calcite has validated, ready to be explained or run once. */
public final class Plan {
    private static final SqlConformance DIALECT = SqlConformanceEnum.LENIENT;
    private static final SqlParser.Config PARSER = SqlParser.config()

            // This parser lets most reserved words, such as year and value, name a column.
            .withParserFactory(SqlBabelParserImpl.FACTORY)
            .withUnquotedCasing(Casing.UNCHANGED)
            .withQuotedCasing(Casing.UNCHANGED)
            .withConformance(DIALECT)
            .withIdentifierMaxLength(1024);

    private static final SqlOperatorTable FUNCTIONS =
            SqlLibraryOperatorTableFactory.INSTANCE.getOperatorTable(SqlLibrary.STANDARD, SqlLibrary.POSTGRESQL);

    private final RelRoot root;
    private final Variables variables;

    private Plan(RelRoot root, Variables variables) {
        this.root = root;
        this.variables = variables;
    }

    public static SqlNode parse(String sql) {
        try {
            return SqlParser.create(sql, PARSER).parseStmt();
        } catch (SqlParseException e) {
            // The rest of the message lists hundreds of tokens.
            String problem = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            throw new CalciteContextException("syntax error", new IllegalArgumentException(problem, e));
        }
    }

    /** Validates a query. It opens only those of the tables that it reads. */
    public static Plan of(SqlNode query, Map<String, Supplier<Relation>> tables) {
        try {
            return of(query, tables, differInCase(tables.keySet()));
        } catch (CaseMatters e) {
            return of(query, tables, true);
        }
    }

    private static boolean differInCase(Collection<String> names) {
        return names.stream()
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .distinct()
                        .count()
                < names.size();
    }

    private static Plan of(SqlNode query, Map<String, Supplier<Relation>> tables, boolean caseMatters) {
        JavaTypeFactory types = SqlTypes.factory();
        CalciteSchema schema = CalciteSchema.createRootSchema(false, false);
        tables.forEach((name, relation) -> schema.add(name, new NamedTable(relation, caseMatters)));
        CalciteConnectionConfig config = CalciteConnectionConfig.DEFAULT.set(
                CalciteConnectionProperty.CASE_SENSITIVE, Boolean.toString(caseMatters));
        CalciteCatalogReader catalog = new CalciteCatalogReader(schema, List.of(), types, config);
        SqlValidator validator = SqlValidatorUtil.newValidator(
                FUNCTIONS,
                catalog,
                types,
                SqlValidator.Config.DEFAULT.withConformance(DIALECT).withIdentifierExpansion(true));

        Variables variables = new Variables(schema.plus(), types);
        VolcanoPlanner planner = new VolcanoPlanner(Contexts.of(config));
        planner.addRelTraitDef(ConventionTraitDef.INSTANCE);
        planner.addRelTraitDef(RelCollationTraitDef.INSTANCE);
        planner.setExecutor(new RexExecutorImpl(variables));
        RelOptCluster cluster = RelOptCluster.create(planner, new RexBuilder(types));
        // IN lists stay conditions, since as joins they could not become gets. Nothing is simplified until long ones
        // are hidden.
        SqlToRelConverter.Config conversion = SqlToRelConverter.config()
                .withExpand(false)
                .withInSubQueryThreshold(Integer.MAX_VALUE)
                .addRelBuilderConfigTransform(builder -> builder.withSimplify(false));
        SqlToRelConverter converter =
                new SqlToRelConverter(null, validator, catalog, cluster, new TimeConversions(), conversion);
        return new Plan(converter.convertQuery(validator.validate(query), false, true), variables);
    }

    public RelDataType rowType() {
        return root.validatedRowType;
    }

    public String explain() {
        return RelOptUtil.toString(Optimizer.physical(Optimizer.narrow(root, variables.values)));
    }

    /** The rows, in Cairn's classes. The caller closes them. */
    public Results<Object[]> open() {
        EnumerableRel plan = Optimizer.physical(ExactTimes.keep(Optimizer.narrow(root, variables.values)));
        if (plan instanceof CairnRead read) {
            // A query by key is mostly no more than this, and is not worth compiling.
            return new Running(read.rows().enumerator(), read.getRowType());
        }
        Bindable<?> code = EnumerableInterpretable.toBindable(variables.values, null, plan, EnumerableRel.Prefer.ARRAY);
        RelDataType type = plan.getRowType();
        return new Running(code.bind(variables).enumerator(), type);
    }

    private static final class Running implements Results<Object[]> {
        private final Enumerator<?> rows;
        private final RelDataType type;
        private boolean ahead;
        private boolean closed;

        Running(Enumerator<?> rows, RelDataType type) {
            this.rows = rows;
            this.type = type;
        }

        @Override
        public boolean hasNext() {
            if (!ahead && !closed) {
                ahead = rows.moveNext();
                if (!ahead) {
                    close();
                }
            }
            return ahead;
        }

        @Override
        public Object[] next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            ahead = false;
            return SqlValues.fields(type, type.getFieldCount() == 1 ? new Object[] {rows.current()} : rows.current());
        }

        @Override
        public void close() {
            if (!closed) {
                closed = true;
                ahead = false;
                rows.close();
            }
        }
    }

    /** A relation in Calcite's catalog, opened at its first use. */
    static final class NamedTable extends AbstractTable {
        private final Supplier<Relation> opener;
        private final boolean caseMatters;
        private @Nullable Relation relation;

        NamedTable(Supplier<Relation> opener, boolean caseMatters) {
            this.caseMatters = caseMatters;
            this.opener = opener;
        }

        Relation relation() {
            if (relation == null) {
                relation = opener.get();
            }
            return relation;
        }

        @Override
        public RelDataType getRowType(RelDataTypeFactory types) {
            RelDataType type = relation().rowType(types);
            if (!caseMatters && differInCase(type.getFieldNames())) {
                throw new CaseMatters();
            }
            return type;
        }
    }

    /** A table turns out to have columns that only case tells apart. */
    private static final class CaseMatters extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    /** What generated code looks up: the time, the zone and the plan's reads. */
    private static final class Variables implements DataContext {
        private final SchemaPlus schema;
        private final JavaTypeFactory types;
        private final Map<String, Object> values = new HashMap<>();

        Variables(SchemaPlus schema, JavaTypeFactory types) {
            this.schema = schema;
            this.types = types;
            long now = System.currentTimeMillis();
            TimeZone zone = TimeZone.getDefault();
            values.put(Variable.UTC_TIMESTAMP.camelName, now);
            values.put(Variable.CURRENT_TIMESTAMP.camelName, now + zone.getOffset(now));
            values.put(Variable.LOCAL_TIMESTAMP.camelName, now + zone.getOffset(now));
            values.put(Variable.TIME_ZONE.camelName, zone);
            values.put(Variable.LOCALE.camelName, Locale.ROOT);
            values.put(Variable.TIME_FRAME_SET.camelName, TimeFrames.CORE);
        }

        @Override
        public SchemaPlus getRootSchema() {
            return schema;
        }

        @Override
        public JavaTypeFactory getTypeFactory() {
            return types;
        }

        @Override
        public QueryProvider getQueryProvider() {
            return Linq4j.DEFAULT_PROVIDER;
        }

        @Override
        public @Nullable Object get(String name) {
            return values.get(name);
        }
    }
}
