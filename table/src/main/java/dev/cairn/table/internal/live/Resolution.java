package dev.cairn.table.internal.live;

import dev.cairn.codec.internal.Trailer;
import dev.cairn.kv.internal.rocks.Mutation;
import dev.cairn.table.internal.catalog.Edit;
import dev.cairn.table.internal.catalog.TableDef;
import dev.cairn.table.internal.read.TableState;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns a batch's steps into the bytes to write, under their keys' locks. It reads a row only if a step needs it. */
final class Resolution {
    private record Id(int table, ByteBuffer key) {}

    private final LiveState live;
    private final LocalShard shard;
    private final Clock clock;
    private final List<Mutation> mutations = new ArrayList<>();

    /** The rows known so far: those that were read, and the first {@link #indexed} mutations. */
    private final Map<Id, Optional<byte[]>> known = new HashMap<>();

    private int indexed;

    Resolution(LiveState live, LocalShard shard, Clock clock) {
        this.live = live;
        this.shard = shard;
        this.clock = clock;
    }

    /** Null if a condition fails. */
    @Nullable
    List<Mutation> of(List<Step> steps) {
        for (Step step : steps) {
            TableState state = live.state(step.table());
            Step.Decision decision = step.action().decide(state, () -> current(state, step.key()));
            if (!decision.holds()) {
                return null;
            }
            if (decision.edit() != null) {
                mutations.add(new Mutation(state.table().id(), step.key(), row(state, step, decision.edit())));
            }
        }
        return mutations;
    }

    private byte @Nullable [] row(TableState state, Step step, Edit edit) {
        TableDef table = state.table();
        byte[] previous = edit.needsPrevious(table) || (table.lineage() && edit.kind() != Edit.Kind.DELETE)
                ? current(state, step.key())
                : null;
        byte[] row = edit.apply(table, step.key(), previous);
        if (row != null && table.expires()) {
            Trailer.setExpiry(
                    row,
                    Edit.expiry(
                            clock.instant(), step.ttl() != null ? step.ttl() : Duration.ofSeconds(table.ttlSeconds())));
        }
        if (row != null && table.lineage()) {
            shard.stamper().stamp(row, previous, previous == null || !table.sameValues(step.key(), previous, row));
        }
        return row;
    }

    private byte @Nullable [] current(TableState state, byte[] key) {
        for (; indexed < mutations.size(); indexed++) {
            Mutation mutation = mutations.get(indexed);
            known.put(new Id(mutation.table(), ByteBuffer.wrap(mutation.key())), Optional.ofNullable(mutation.value()));
        }
        return known.computeIfAbsent(
                        new Id(state.table().id(), ByteBuffer.wrap(key)),
                        unused -> Optional.ofNullable(state.find(key)))
                .orElse(null);
    }
}
