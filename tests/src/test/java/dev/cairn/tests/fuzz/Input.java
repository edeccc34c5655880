package dev.cairn.tests.fuzz;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import dev.cairn.errors.CairnException;
import dev.cairn.table.internal.format.TableDefinition;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** A fuzzer's bytes, read as choices and edits. Past their end, every choice is the first. */
final class Input {
    private static final long[] EDGES = {
        0, -1, 32_768, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE
    };

    private final byte[] bytes;
    private int at;

    Input(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Runs a read, which may refuse its input with one of Cairn's errors and with no other. */
    static void mayRefuse(Supplier<?> read) {
        try {
            Object unused = read.get();
        } catch (CairnException refused) {
            // That is an answer too.
        }
    }

    boolean hasMore() {
        return at < bytes.length;
    }

    private int next() {
        return hasMore() ? bytes[at++] & 0xFF : 0;
    }

    int below(int bound) {
        return (bound > 256 ? next() << 8 | next() : next()) % bound;
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    /** Spends the rest of the input on changing bytes where they are. */
    byte[] overwrite(byte[] original) {
        byte[] edited = original.clone();
        while (hasMore()) {
            int start = below(edited.length);
            for (int i = start, end = Math.min(edited.length, start + 1 + below(5)); i < end; i++) {
                edited[i] = (byte) next();
            }
        }
        return edited;
    }

    /** The same, after perhaps changing the length. */
    byte[] edit(byte[] original) {
        byte[] sized = below(4) == 3 ? Arrays.copyOf(original, below(original.length + 16)) : original;
        return sized.length == 0 ? sized : overwrite(sized);
    }

    /** Changes one field, at any depth. */
    Message edit(Message message) {
        FieldDescriptor field = pick(message.getDescriptorForType().getFields());
        Message.Builder edited = message.toBuilder();
        if (!field.isRepeated()) {
            return (below(8) == 7
                            ? edited.clearField(field)
                            : edited.setField(field, edit(field, message.getField(field))))
                    .build();
        }
        List<Object> values = new ArrayList<>((List<?>) message.getField(field));
        if (values.isEmpty()) {
            values.add(
                    switch (field.getJavaType()) {
                        case MESSAGE -> edited.newBuilderForField(field).build();
                        default ->
                            edit(field, field.getJavaType() == FieldDescriptor.JavaType.STRING ? "" : (Object) 0);
                    });
        } else {
            int index = below(values.size());
            switch (below(8)) {
                case 7 -> values.remove(index);
                case 6 -> values.add(values.get(index));
                default -> values.set(index, edit(field, values.get(index)));
            }
        }
        return edited.setField(field, values).build();
    }

    private Object edit(FieldDescriptor field, Object value) {
        return switch (field.getJavaType()) {
            case MESSAGE -> edit((Message) value);
            case BOOLEAN -> !(Boolean) value;
            case INT -> (Object) (int) edit(((Number) value).longValue());
            case LONG -> (Object) edit(((Number) value).longValue());
            case STRING -> editOnce(ByteString.copyFromUtf8((String) value)).toStringUtf8();
            default ->
                field.getName().equals("definition")
                        ? editDefinition((ByteString) value)
                        : editOnce((ByteString) value);
        };
    }

    private long edit(long value) {
        int choice = below(2 * EDGES.length);
        return choice < EDGES.length ? EDGES[choice] : value + (byte) next() / 16;
    }

    private ByteString editOnce(ByteString value) {
        int position = below(value.size() + 1);
        ByteString head = value.substring(0, position);
        return below(4) == 3
                ? head
                : head.concat(ByteString.copyFrom(new byte[] {(byte) next()}))
                        .concat(value.substring(Math.min(value.size(), position + 1)));
    }

    private ByteString editDefinition(ByteString value) {
        try {
            return edit(TableDefinition.parseFrom(value)).toByteString();
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError(e);
        }
    }
}
