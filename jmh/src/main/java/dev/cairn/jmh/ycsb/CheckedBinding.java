package dev.cairn.jmh.ycsb;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cairn.jmh.common.WrongAnswer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import org.jspecify.annotations.Nullable;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;

/** Fails on an answer that YCSB would only count. Its workloads ask only for keys that they have inserted. */
@SuppressWarnings({"JdkObsolete", "NonApiType"}) // YCSB's interface names Vector and HashMap.
public final class CheckedBinding extends DB {
    private final DB binding;
    private final int fieldCount;

    public CheckedBinding(DB binding, int fieldCount) {
        this.binding = binding;
        this.fieldCount = fieldCount;
    }

    private static Status ok(Status status) {
        WrongAnswer.unlessEqual("a status", Status.OK, status);
        return status;
    }

    private void checkRow(String key, Map<String, ByteIterator> row) {
        WrongAnswer.unlessEqual("the number of fields", fieldCount, row.size());
        Map.Entry<String, ByteIterator> field = row.entrySet().iterator().next();
        String value = new String(field.getValue().toArray(), UTF_8);
        if (!value.startsWith(key + ":" + field.getKey())) {
            throw new WrongAnswer("a field", "that of " + key, value);
        }
    }

    @Override
    public Status read(String table, String key, @Nullable Set<String> fields, Map<String, ByteIterator> result) {
        Status status = ok(binding.read(table, key, fields, result));
        checkRow(key, result);
        return status;
    }

    @Override
    public Status scan(
            String table,
            String start,
            int count,
            @Nullable Set<String> fields,
            Vector<HashMap<String, ByteIterator>> result) {
        Status status = ok(binding.scan(table, start, count, fields, result));
        if (result.isEmpty() || result.size() > count) {
            throw new WrongAnswer("a scan", "1 to " + count + " rows", result.size());
        }
        checkRow(start, result.firstElement());
        return status;
    }

    @Override
    public Status update(String table, String key, Map<String, ByteIterator> values) {
        return ok(binding.update(table, key, values));
    }

    @Override
    public Status insert(String table, String key, Map<String, ByteIterator> values) {
        return ok(binding.insert(table, key, values));
    }

    @Override
    public Status delete(String table, String key) {
        return ok(binding.delete(table, key));
    }
}
