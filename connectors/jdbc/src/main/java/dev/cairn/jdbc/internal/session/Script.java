package dev.cairn.jdbc.internal.session;

import java.util.function.Consumer;

/** Cuts lines of text into statements, at the semicolons that are outside quotes and comments. */
public final class Script {
    private static final char BYTE_ORDER_MARK = 0xFEFF;

    private final StringBuilder pending = new StringBuilder();
    private long line;

    /** Takes one more line, and hands on each statement that it completes. */
    public void add(String text, Consumer<String> statements) {
        boolean marked = line++ == 0 && text.indexOf(BYTE_ORDER_MARK) == 0;
        pending.append(text, marked ? 1 : 0, text.length()).append('\n');
        if (text.contains(";")) {
            for (int end = Tokens.firstEnd(pending); end >= 0; end = Tokens.firstEnd(pending)) {
                take(end, statements);
            }
        }
    }

    /** Hands on a last statement that lacks its semicolon. */
    public void finish(Consumer<String> statements) {
        take(pending.length(), statements);
    }

    private void take(int end, Consumer<String> statements) {
        String statement = pending.substring(0, end).strip();
        pending.delete(0, end);
        if (!new Tokens(statement).isEmpty()) {
            statements.accept(statement);
        }
    }

    /** Whether no statement has been begun. */
    public boolean isEmpty() {
        return new Tokens(pending.toString()).isEmpty();
    }

    public void clear() {
        pending.setLength(0);
    }

    /** The number of lines so far. */
    public long line() {
        return line;
    }
}
