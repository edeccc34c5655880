package dev.cairn.spark.internal;

import dev.cairn.codec.Column;
import java.util.Arrays;
import java.util.Set;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.V1Write;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.sources.InsertableRelation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** A table, or a diff, as Spark sees it. It stays on one version until it is written through. */
final class CairnTable implements SupportsRead, SupportsWrite, SupportsMetadataColumns {
    private final Options options;
    private final StructType schema;
    private @Nullable Pin pin;

    /** Without a pin, the first read takes one: the store need not exist before a write. */
    CairnTable(Options options, StructType schema, @Nullable Pin pin) {
        this.options = options;
        this.schema = schema;
        this.pin = pin;
    }

    StructType sparkSchema() {
        return schema;
    }

    @Override
    public String name() {
        return options.table();
    }

    @Override
    public org.apache.spark.sql.connector.catalog.Column[] columns() {
        return Arrays.stream(schema.fields())
                .map(field -> org.apache.spark.sql.connector.catalog.Column.create(
                        field.name(), field.dataType(), field.nullable()))
                .toArray(org.apache.spark.sql.connector.catalog.Column[]::new);
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(TableCapability.BATCH_READ, TableCapability.V1_BATCH_WRITE, TableCapability.TRUNCATE);
    }

    /** A query that names one of these in a table without lineage is told so when it is planned. */
    @Override
    public MetadataColumn[] metadataColumns() {
        return options.diffFrom().isPresent()
                ? new MetadataColumn[0]
                : Shape.LINEAGE.stream().map(Lineage::new).toArray(MetadataColumn[]::new);
    }

    private record Lineage(Column column) implements MetadataColumn {
        @Override
        public String name() {
            return column.name();
        }

        @Override
        public DataType dataType() {
            return SparkTypes.toSpark(column.type());
        }
    }

    @Override
    public synchronized ScanBuilder newScanBuilder(CaseInsensitiveStringMap query) {
        Options all = options.with(query.asCaseSensitiveMap());
        if (!all.equals(options)) {
            return new CairnScanBuilder(all, Pin.open(all), schema);
        }
        if (pin == null) {
            pin = Pin.open(options);
        }
        return new CairnScanBuilder(options, pin, schema);
    }

    private synchronized void unpin() {
        pin = null;
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
        return new Insert(options.with(info.options().asCaseSensitiveMap()), SaveMode.Append);
    }

    /**
     * A {@link V1Write} is given the rows and runs its own job. A batch write could only ask Spark to shuffle by Spark's hash,
     * and each shard's rows must reach one task.
     */
    private final class Insert implements SupportsTruncate, V1Write {
        private final Options all;
        private final SaveMode mode;

        Insert(Options all, SaveMode mode) {
            this.all = all;
            this.mode = mode;
        }

        @Override
        public WriteBuilder truncate() {
            return new Insert(all, SaveMode.Overwrite);
        }

        @Override
        public Write build() {
            return this;
        }

        @Override
        public InsertableRelation toInsertableRelation() {
            return (rows, unused) -> {
                WriteJob.run(all, mode, rows);
                unpin();
            };
        }
    }
}
