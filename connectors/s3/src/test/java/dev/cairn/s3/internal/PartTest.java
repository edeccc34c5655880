package dev.cairn.s3.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

final class PartTest {
    @Test
    void aHugeFileFitsTheLimitOnParts() {
        long length = (1L << 40) + 1;
        List<Part> parts = Part.split(0, length);
        assertThat(parts).hasSizeLessThanOrEqualTo(Part.MOST);
        long next = 0;
        for (Part part : parts) {
            assertThat(part.start()).isEqualTo(next);
            next += part.length();
        }
        assertThat(next).isEqualTo(length);
    }
}
