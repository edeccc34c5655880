package dev.cairn.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cairn.Cairn;
import java.io.IOException;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

class ShadedJarIT {
    @Test
    void noClassOfTheJarCanClashWithSparks() throws IOException {
        try (ZipFile jar = new ZipFile(Cluster.origin(Cairn.class).toFile())) {
            List<String> classes = jar.stream()
                    .map(ZipEntry::getName)
                    .filter(name -> name.endsWith(".class"))
                    .toList();
            assertThat(classes).contains("dev/cairn/spark/internal/CairnSource.class");
            assertThat(classes.stream().filter(name -> !name.startsWith("dev/cairn/")))
                    .isEmpty();
        }
    }
}
