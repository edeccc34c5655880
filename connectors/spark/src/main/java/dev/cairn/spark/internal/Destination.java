package dev.cairn.spark.internal;

import dev.cairn.Cairn;
import dev.cairn.codec.Column;
import dev.cairn.codec.PrimaryKey;
import dev.cairn.codec.Schema;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.table.ChangeSet;
import dev.cairn.table.Layout;
import dev.cairn.table.SchemaChange;
import dev.cairn.table.Store;
import dev.cairn.table.StoreOptions;
import dev.cairn.table.TableOptions;
import dev.cairn.table.TableReader;
import dev.cairn.table.WritePlan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.types.StructField;

/** The store and table that a write goes to: made from the options if new, and checked against them if not. */
final class Destination {
    private static final Map<String, Layout> LAYOUTS = Map.of("speed", Layout.SPEED, "size", Layout.SIZE);

    private final Options options;

    /** The DataFrame's columns that are to be stored. */
    private final List<StructField> fields;

    Destination(Options options, List<StructField> fields) {
        this.options = options;
        this.fields = fields;
    }

    /** The caller closes the result. */
    Store open() {
        StoreOptions store =
                StoreOptions.defaults().shards(options.count("shards").orElse(1));
        store = options.count("buckets").map(store::buckets).orElse(store);
        if (!Cairn.exists(options.location())) {
            // What cannot become a table leaves no store behind.
            Schema unused = newSchema();
        }
        return Cairn.createStore(options.location(), store);
    }

    /** Creates the table, or adds columns to it, within the change set. */
    void prepare(ChangeSet changes) {
        String name = options.table();
        if (!changes.tableNames().contains(name)) {
            changes.createTable(name, newSchema(), tableOptions(TableOptions.defaults()));
            return;
        }
        TableReader<?> table = changes.table(name);
        Schema schema = table.schema();
        givenSchema().ifPresent(given -> require("the columns", given.columns(), schema.columns()));
        givenSchema().ifPresent(given -> require("the key", given.primaryKey(), schema.primaryKey()));
        options.names("key")
                .ifPresent(key -> require("the key", key, schema.primaryKey().columns()));
        options.names("bucketKey")
                .ifPresent(key ->
                        require("the bucket key", key, schema.primaryKey().bucketKey()));
        require("the options", tableOptions(table.options()), table.options());
        if (options.flag("mergeSchema")) {
            // Spark ignores letter case, and could select neither of two columns that differ only in that.
            changes.alterTable(
                    name,
                    fields.stream()
                            .filter(field -> schema.names().stream().noneMatch(field.name()::equalsIgnoreCase))
                            .map(field -> new SchemaChange.AddColumn(column(field, true)))
                            .toArray(SchemaChange[]::new));
        }
    }

    void checkShards(WritePlan plan) {
        options.count("shards").ifPresent(shards -> require("a shard count of", shards, plan.shards()));
    }

    private void require(String what, Object expected, Object found) {
        if (!expected.equals(found)) {
            throw new InvalidInputException(
                    "table '" + options.table() + "': expected " + what + " " + expected + ", found " + found);
        }
    }

    private Optional<Schema> givenSchema() {
        if (options.text("schema").isPresent()
                && options.text("key").or(() -> options.text("bucketKey")).isPresent()) {
            throw new InvalidInputException(
                    "option 'schema' has the key in it, and goes without 'key' and 'bucketKey'");
        }
        return options.text("schema").map(Schema::fromJson);
    }

    private Schema newSchema() {
        return givenSchema().orElseGet(() -> {
            List<String> key = options.names("key")
                    .orElseThrow(() -> new InvalidInputException(
                            "there is no table '" + options.table() + "' yet, and creating it needs option 'key'"));
            // Spark takes most columns for nullable. A null in a key field is refused when it comes.
            return new Schema(
                    fields.stream()
                            .map(field -> column(field, field.nullable() && !key.contains(field.name())))
                            .toList(),
                    new PrimaryKey(key, options.names("bucketKey").orElse(key.subList(0, 1))));
        });
    }

    private static Column column(StructField field, boolean nullable) {
        return new Column(field.name(), SparkTypes.toCairn(field.name(), field.dataType()), nullable, null);
    }

    private TableOptions tableOptions(TableOptions others) {
        TableOptions table = others.layout(options.choice("layout", LAYOUTS).orElse(others.layout()))
                .lineage(options.bool("lineage").orElse(others.lineage()));
        return options.duration("ttl").map(table::ttl).orElse(table);
    }
}
