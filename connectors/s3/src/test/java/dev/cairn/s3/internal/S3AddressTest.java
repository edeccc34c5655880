package dev.cairn.s3.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.errors.InvalidInputException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class S3AddressTest {
    @ParameterizedTest
    @CsvSource({
        "s3://bucket, root, s3://bucket",
        "s3://bucket/, root, s3://bucket",
        "S3://bucket/a/b/, a/b/root, s3://bucket/a/b",
        "s3://my.bucket/a %20?#, a %20?#/root, s3://my.bucket/a %20?#"
    })
    void takesThePrefixAsWritten(String location, String rootKey, String shown) {
        assertThat(S3Address.parse(location).key("root")).isEqualTo(rootKey);
        assertThat(S3Address.parse(location)).hasToString(shown);
    }

    @ParameterizedTest
    @ValueSource(strings = {"s3://", "s3:///a", "s3://bucket:9000/a", "s3://bucket//a", "s3://bucket/a/../b"})
    void refusesWhatIsNoAddress(String location) {
        assertThatThrownBy(() -> S3Address.parse(location))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining(location);
    }
}
