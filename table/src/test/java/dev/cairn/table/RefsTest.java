package dev.cairn.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.Cairn;
import dev.cairn.codec.Row;
import dev.cairn.codec.Type;
import dev.cairn.errors.ConflictException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.VersionExpiredException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RefsTest extends VersionsFixture {
    @Test
    void aVersionOpensByNumberTagBranchOrInstant() {
        Instant first = now;
        store.editRefs(refs -> refs.createTag("first", Ref.MAIN));
        store.editRefs(refs -> refs.createBranch("side", Ref.name("first")));
        now = first.plusSeconds(10);
        put("side", stock(1, 11));
        now = first.plusSeconds(20);
        put("main", stock(1, 12));
        assertThat(Stream.of(
                                Ref.name("first"),
                                Ref.name("side"),
                                Ref.asOf("main", first),
                                Ref.asOf("main", now.minusNanos(1)),
                                Ref.asOf("side", now),
                                Ref.asOf("main", now),
                                Ref.asOf("main", Instant.MAX))
                        .map(ref -> store.version(ref).number()))
                .containsExactly(1L, 2L, 1L, 1L, 2L, 3L, 3L);
        assertThat(store.log(Ref.MAIN).map(VersionInfo::number)).containsExactly(3L, 1L);
        for (Ref missing : List.of(Ref.asOf("main", first.minusSeconds(1)), Ref.version(4), Ref.name("nowhere"))) {
            assertThatThrownBy(() -> store.view(missing)).isInstanceOf(InvalidInputException.class);
        }
    }

    @Test
    void aTagKeepsItsVersionUntilItIsDeleted() {
        store.editRefs(refs -> refs.createTag("first", Ref.MAIN));
        put("main", stock(1, 11));
        store.cleanup(new Retention(1, Duration.ZERO));
        assertThat(store.tags()).isEqualTo(Map.of("first", 1L));
        assertThat(rows(Ref.name("first"))).isEqualTo(FIRST);
        store.editRefs(refs -> refs.deleteTag("first"));
        store.close();
        store = Cairn.store(location(), options());
        store.cleanup(new Retention(1, Duration.ZERO));
        assertThatThrownBy(() -> store.editRefs(refs -> refs.createTag("again", Ref.version(1))))
                .isInstanceOf(VersionExpiredException.class);
    }

    @Test
    void aBranchCopiesNothingAndKeepsItsId() throws IOException {
        List<Path> before = files(directory);
        store.editRefs(refs -> refs.createBranch("id-1", "side", Ref.MAIN));
        assertThat(files(directory)).hasSameElementsAs(before);
        store.editRefs(refs -> {
            refs.renameBranch("side", "other");
            refs.setHidden("other", true);
        });
        assertThat(store.branches()).contains(new Branch("id-1", "other", 1, true, false));
        assertThat(rows(Ref.name("other"))).isEqualTo(FIRST);
        store.editRefs(refs -> refs.deleteBranch("other"));
        assertThat(store.branches()).map(Branch::name).containsExactly("main");
    }

    @Test
    void aRefusedEditChangesNoName() {
        store.editRefs(refs -> refs.createTag("first", Ref.MAIN));
        List<Consumer<RefEditor>> refused = List.of(
                refs -> refs.createBranch("first", Ref.MAIN),
                refs -> refs.createTag("main", Ref.MAIN),
                refs -> refs.createTag("2024", Ref.MAIN),
                refs -> refs.createBranch("main", "other", Ref.MAIN),
                refs -> refs.moveBranch("first", Ref.MAIN),
                refs -> refs.deleteTag("nowhere"),
                refs -> refs.deleteBranch("main"),
                refs -> refs.renameBranch("main", "trunk"));
        for (Consumer<RefEditor> edit : refused) {
            assertThatThrownBy(() -> store.editRefs(refs -> {
                        refs.createBranch("side", Ref.MAIN);
                        edit.accept(refs);
                    }))
                    .isInstanceOf(InvalidInputException.class);
        }
        assertThat(store.branches()).hasSize(1);
    }

    @Test
    void aFrozenBranchRefusesEveryCommit() {
        store.editRefs(refs -> refs.createBranch("side", Ref.MAIN));
        put("side", stock(1, 11));
        try (ChangeSet begun = store.begin()) {
            begun.stage(STOCK, WriteMode.REPLACE);
            store.editRefs(refs -> refs.setFrozen("main", true));
            List<Runnable> commits = List.of(
                    begun::commit,
                    () -> put("main", stock(1, 12)),
                    () -> store.merge(Ref.name("side"), OnConflict.FAIL, MAIN),
                    () -> store.rollback(Ref.version(0), MAIN),
                    () -> store.rescale(1, MAIN),
                    () -> store.editRefs(refs -> refs.moveBranch("main", Ref.name("side"))));
            commits.forEach(commit -> assertThatThrownBy(commit::run)
                    .isInstanceOf(ConflictException.class)
                    .hasMessageContaining("frozen"));
        }
        store.editRefs(refs -> refs.setFrozen("main", false));
        assertThat(put("main", stock(1, 12))).isEqualTo(3);
    }

    @Test
    void aRollbackIsANewVersionWithTheOldTablesAndRows() {
        put("main", stock(1, 11));
        alter("main", new SchemaChange.DropColumn("units"));
        create("main", "other", TableOptions.defaults());
        assertThat(store.rollback(Ref.version(1), MAIN).version()).isEqualTo(5);
        assertThat(rows(Ref.MAIN)).isEqualTo(FIRST);
        assertThat(store.version(Ref.MAIN).tables())
                .isEqualTo(store.version(Ref.version(1)).tables());
        assertThat(store.version(Ref.MAIN).parents()).containsExactly(4L);
        assertThat(rows(Ref.version(2))).startsWith(stock(1, 11));
        assertThat(store.rollback(Ref.version(1), MAIN).outcome()).isEqualTo(CommitResult.Outcome.UNCHANGED);
    }

    @Test
    void aWriterCannotResumeFromRowsThatTheSchemaNoLongerHolds() {
        alter("main", new SchemaChange.WidenColumn("units", Type.INT64));
        long wide = putRow("main", STOCK, Row.of("sku", 1, "units", 1L << 40));
        store.rollback(Ref.version(1), MAIN);
        assertThatThrownBy(() -> Cairn.open(
                                location(),
                                WriterOptions.defaults()
                                        .store(options())
                                        .shards(Set.of(0, 1))
                                        .resumeFrom(Ref.version(wide)))
                        .close())
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining("units");
        assertThat(rows(Ref.MAIN)).isEqualTo(FIRST);
    }
}
