package dev.cairn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cairn.errors.CairnException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.jdbc.internal.session.Script;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.TerminalBuilder;

/** Reads statements from standard input. A person may try again after an error, but a script stops at its first. */
final class SqlShell {
    private final SqlRunner runner;
    private final Terminal terminal;
    private final Script script = new Script();

    SqlShell(SqlRunner runner, Terminal terminal) {
        this.runner = runner;
        this.terminal = terminal;
    }

    int run() throws IOException {
        if (Boolean.getBoolean("cairn.interactive")) {
            converse();
            if (runner.inTransaction()) {
                terminal.say("The open transaction was rolled back.");
            }
            return Exit.DONE;
        }
        try {
            follow();
        } catch (CharacterCodingException e) {
            return stop(new InvalidInputException("standard input is not UTF-8", e));
        } catch (CairnException e) {
            return stop(e);
        } catch (Terminal.OutputFailure e) {
            // A closed pipe is no quiet end here, since changes may be left undone.
            terminal.say("cairn: cannot write the output: " + e.getMessage());
            terminal.say(whereItStopped());
            return Exit.IO_FAILURE;
        }
        return runner.inTransaction()
                ? Exit.failure(
                        new InvalidInputException("the input ended without COMMIT; the transaction was rolled back"),
                        terminal)
                : Exit.DONE;
    }

    private void follow() throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(terminal.in(), UTF_8.newDecoder()));
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            if (!take(line)) {
                return;
            }
        }
        script.finish(runner::run);
    }

    private int stop(CairnException failure) {
        int code = Exit.failure(failure, terminal);
        terminal.say(whereItStopped());
        return code;
    }

    private String whereItStopped() {
        return "Stopped at the statement that ends on line " + script.line() + "; earlier commits stand.";
    }

    private void converse() throws IOException {
        terminal.say("End a statement with ; and leave with quit or Ctrl-D.");
        if (!runner.hasStore()) {
            terminal.say("There is no store here yet; CREATE TABLE makes one.");
        }
        try (org.jline.terminal.Terminal keys = TerminalBuilder.builder().build()) {
            LineReader reader = LineReaderBuilder.builder()
                    .terminal(keys)
                    // Or else ! and \ would be read as a shell reads them.
                    .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
                    .build();
            for (boolean going = true; going; ) {
                try {
                    String prompt = !script.isEmpty() ? "  ...> " : runner.inTransaction() ? "cairn*> " : "cairn> ";
                    going = take(reader.readLine(prompt));
                } catch (UserInterruptException e) {
                    script.clear();
                } catch (EndOfFileException e) {
                    going = false;
                } catch (CairnException e) {
                    script.clear();
                    Exit.failure(e, terminal);
                }
            }
        }
    }

    /** Runs the statements that a line completes, or returns false if it asks to leave. */
    private boolean take(String line) {
        if (line.matches("(?i)\\s*(quit|exit|\\\\q)\\s*;?\\s*") && script.isEmpty()) {
            return false;
        }
        script.add(line, runner::run);
        return true;
    }
}
