package dev.cairn.snapshot.internal;

import java.util.LinkedHashMap;
import java.util.function.Supplier;

/** The last few immutable values that were used, by name. Loading happens outside the lock. */
public final class Recent<V> {
    private final int capacity;
    private final LinkedHashMap<Object, V> values = new LinkedHashMap<>(16, 0.75f, true);

    public Recent(int capacity) {
        this.capacity = capacity;
    }

    public V get(Object name, Supplier<V> load) {
        V known;
        synchronized (this) {
            known = values.get(name);
        }
        return known != null ? known : put(name, load.get());
    }

    public synchronized V put(Object name, V value) {
        values.put(name, value);
        if (values.size() > capacity) {
            values.remove(values.keySet().iterator().next());
        }
        return value;
    }
}
