package dev.cairn.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.cairn.Cairn;
import dev.cairn.table.ChangeCounts;
import dev.cairn.table.Ref;
import dev.cairn.table.Store;
import java.util.Map;
import java.util.UUID;
import java.util.stream.LongStream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import software.amazon.awssdk.services.s3.S3Client;

@ExtendWith(Cluster.class)
class S3IT {
    private final String bucket = "cairn-spark-" + UUID.randomUUID();

    @Test
    void executorsWriteAndReadAStoreOnS3() {
        assumeFalse(Cluster.S3_ENDPOINT.isBlank(), "-Dcairn.s3.endpoint names no server");
        SparkSession spark = Cluster.spark();
        try (S3Client client = S3Client.builder().forcePathStyle(true).build()) {
            client.createBucket(create -> create.bucket(bucket));
            try {
                roundTrip(spark, "s3://" + bucket + "/nightly");
            } finally {
                client.listObjectsV2Paginator(list -> list.bucket(bucket))
                        .contents()
                        .forEach(object -> client.deleteObject(
                                delete -> delete.bucket(bucket).key(object.key())));
                client.deleteBucket(delete -> delete.bucket(bucket));
            }
        }
    }

    private static void roundTrip(SparkSession spark, String location) {
        Map<String, String> options = Map.of("table", "t", "key", "id", "shards", "2", "merge", "true");
        for (int first : new int[] {0, 500}) {
            spark.range(first, first + 1000)
                    .selectExpr("id", first + " v")
                    .write()
                    .format("cairn")
                    .options(options)
                    .mode("append")
                    .save(location);
        }

        assertThat(SparkFixture.text(
                        spark.read().format("cairn").option("table", "t").load(location)))
                .isEqualTo(LongStream.range(0, 1500)
                        .mapToObj(id -> id + (id < 500 ? ",0" : ",500"))
                        .sorted()
                        .toList());
        try (Store store = Cairn.store(location)) {
            assertThat(store.version(Ref.MAIN).counts()).contains(new ChangeCounts(500, 500, 0));
            assertThat(store.verify().problems()).isEmpty();
        }
    }
}
