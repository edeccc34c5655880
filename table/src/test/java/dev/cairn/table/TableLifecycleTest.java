package dev.cairn.table;

import static dev.cairn.codec.PrimaryKey.primaryKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cairn.Cairn;
import dev.cairn.codec.Column;
import dev.cairn.codec.Row;
import dev.cairn.codec.Schema;
import dev.cairn.codec.Type;
import dev.cairn.errors.InvalidInputException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableLifecycleTest {
    record Account(int tenant, long id, long balance) {}

    private static final Schema SCHEMA = Schema.of(Account.class, primaryKey("tenant", "id"));

    @TempDir
    Path directory;

    @Test
    void createReopensAnIdenticalTableAndOtherwiseSaysWhatDiffers() {
        try (StoreWriter writer = Cairn.open(directory.toString())) {
            writer.createTable("accounts", SCHEMA).synced().put(Row.of("tenant", 1, "id", 2, "balance", 3));
        }
        try (StoreWriter writer = Cairn.open(directory.toString())) {
            Table<Row> accounts = writer.createTable("accounts", Schema.fromJson(SCHEMA.toJson()));
            assertThat(accounts.get(accounts.key(1, 2)).orElseThrow().getLong("balance"))
                    .isEqualTo(3);
            record Other(int tenant, long id, String balance) {}
            differs(
                    () -> writer.createTable("accounts", Schema.of(Other.class, SCHEMA.primaryKey())),
                    "balance",
                    "int64",
                    "string");
            differs(
                    () -> writer.createTable("accounts", Schema.of(Account.class, primaryKey("id"))),
                    "[id]",
                    "[tenant, id]");
            differs(
                    () -> writer.createTable(
                            "accounts", SCHEMA, TableOptions.defaults().layout(Layout.SIZE)),
                    "size",
                    "speed");
        }
    }

    private static void differs(Runnable call, String... words) {
        assertThatThrownBy(call::run)
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining("'accounts'")
                .hasMessageContainingAll(words);
    }

    @Test
    void aDroppedTableStaysGoneAndItsNameStartsEmpty() {
        long before;
        try (StoreWriter writer = Cairn.open(directory.toString())) {
            writer.createTable("../\u00e9 \ud83d\ude00", SCHEMA);
            Table<Account> old = writer.table("accounts", Account.class, SCHEMA.primaryKey());
            old.put(new Account(1, 2, 3));
            before = writer.publish().version();
            assertThat(writer.tableNames()).containsExactly("../\u00e9 \ud83d\ude00", "accounts");

            writer.dropTable("accounts");
            differs(() -> writer.table("accounts"), "table");
            Table<Account> fresh = writer.table("accounts", Account.class, SCHEMA.primaryKey());
            differs(() -> old.put(new Account(1, 2, 4)), "table");
            assertThat(fresh.get(fresh.key(1, 2))).isEmpty();
            fresh.put(new Account(5, 6, 7));
        }
        try (StoreWriter writer = Cairn.open(directory.toString());
                View earlier = writer.store().view(Ref.version(before))) {
            assertThat(all(writer.table("accounts", Account.class))).containsExactly(new Account(5, 6, 7));
            assertThat(all(earlier.table("accounts", Account.class))).containsExactly(new Account(1, 2, 3));
        }
    }

    @Test
    void aHandleFiltersOnTheColumnThatItReadsAfterARename() {
        try (StoreWriter writer = Cairn.open(directory.toString())) {
            Table<Account> accounts = writer.table("accounts", Account.class, SCHEMA.primaryKey());
            accounts.put(new Account(1, 2, 3));
            writer.alterTable(
                    "accounts",
                    new SchemaChange.RenameColumn("balance", "legacy"),
                    new SchemaChange.AddColumn(Column.nullable("balance", Type.INT64)));
            Scan three = Scan.all().where(Filter.equal("balance", 3));
            try (Cursor<Account> old = accounts.scan(three);
                    Cursor<Row> current = writer.table("accounts").scan(three)) {
                assertThat(old.stream()).containsExactly(new Account(1, 2, 3));
                assertThat(current.stream()).isEmpty();
            }
        }
    }

    @Test
    void aTableMayHaveKeyFieldsOnly() {
        record Member(String team, UUID user) {}
        Member member = new Member("a", new UUID(1, 2));
        try (StoreWriter writer = Cairn.open(directory.toString())) {
            writer.table("members", Member.class, primaryKey("team", "user")).put(member);
        }
        try (GlobalReader reader = Cairn.read(directory.toString())) {
            TableReader<Member> members = reader.table("members", Member.class);
            assertThat(members.get(members.keyOf(member))).contains(member);
            assertThat(all(members)).containsExactly(member);
        }
    }

    @Test
    void aBatchAppliesInOrderAcrossTablesOrNotAtAll() {
        try (StoreWriter writer = Cairn.open(directory.toString())) {
            Table<Account> a = writer.table("a", Account.class, SCHEMA.primaryKey());
            Table<Account> b = writer.table("b", Account.class, SCHEMA.primaryKey());
            assertThat(writer.batch()
                            .put(a, new Account(1, 1, 0))
                            .put(a, new Account(2, 1, 0))
                            .put(b, new Account(3, 1, 0))
                            .put(b, new Account(4, 1, 0))
                            .delete(a, a.key(2, 1))
                            .apply())
                    .isTrue();
            // The last row is new, so its missing balance shows only when the batch is applied.
            Batch bad = writer.batch().delete(a, a.key(1, 1)).put(writer.table("b"), Row.of("tenant", 9, "id", 9));
            assertThatThrownBy(bad::apply).hasMessageContaining("table 'b', field 'balance'");
            assertThat(all(a)).containsExactly(new Account(1, 1, 0));
            assertThat(all(b)).hasSize(2);
            writer.batch()
                    .delete(b, b.key(3, 1))
                    .delete(b, b.key(4, 1))
                    .delete(b, b.key(5, 1))
                    .apply();
            assertThat(all(b)).isEmpty();
        }
    }

    @Test
    void aCursorSeesOneStateAcrossShards() {
        List<Account> accounts =
                IntStream.range(0, 3000).mapToObj(i -> new Account(i, 0, 1)).toList();
        try (StoreWriter writer = Cairn.open(
                directory.toString(),
                WriterOptions.defaults().store(StoreOptions.defaults().shards(3)))) {
            Table<Account> table = writer.table("accounts", Account.class, SCHEMA.primaryKey());
            accounts.forEach(table::put);
            try (Cursor<Account> cursor = table.scan(Scan.all())) {
                assertThat(cursor.next()).isEqualTo(accounts.get(0));
                accounts.forEach(account -> table.delete(table.keyOf(account)));
                table.put(new Account(5000, 0, 0));
                writer.publish();
                assertThat(cursor.stream()).isEqualTo(accounts.subList(1, accounts.size()));
            }
        }
    }

    private static <T> List<T> all(TableReader<T> table) {
        try (Cursor<T> cursor = table.scan(Scan.all())) {
            return cursor.stream().toList();
        }
    }
}
