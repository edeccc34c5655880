package dev.cairn.table;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.cairn.Cairn;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A store that is closed in the middle of a commit. */
class StoreCloseTest {
    @TempDir
    Path location;

    @TempDir
    Path temporary;

    private Store open() {
        return Cairn.createStore(location.toString(), StoreOptions.defaults().temporaryDirectory(temporary));
    }

    private static CommitResult commit(Store store, Runnable meanwhile) {
        try (ChangeSet changes = store.begin()) {
            changes.createTable(
                    "items",
                    Schema.builder().required("id", Type.INT32).build(primaryKey("id")),
                    TableOptions.defaults());
            changes.stage("items", WriteMode.APPEND).put(Row.of("id", 1));
            changes.validate((base, staged) -> meanwhile.run());
            return changes.commit();
        }
    }

    @Test
    void closingWaitsForACommitUnderWay() throws InterruptedException {
        Store store = open();
        Thread closer = new Thread(store::close);
        CommitResult result = commit(store, () -> {
            closer.start();
            while (closer.isAlive() && closer.getState() != Thread.State.WAITING) {
                Thread.onSpinWait();
            }
        });
        closer.join();

        assertThat(result.outcome()).isEqualTo(CommitResult.Outcome.CREATED);
        assertThat(temporary).isEmptyDirectory();
        assertThatIllegalStateException().isThrownBy(store::begin).withMessageContaining("closed");
    }

    @Test
    void aValidatorThatClosesTheStoreFailsItsCommit() {
        Store store = open();
        assertThatIllegalStateException()
                .isThrownBy(() -> commit(store, store::close))
                .withMessageContaining("closed");
        try (Store reopened = open()) {
            assertThat(reopened.versions()).isEmpty();
        }
    }
}
