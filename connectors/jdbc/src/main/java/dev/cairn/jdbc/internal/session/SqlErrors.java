package dev.cairn.jdbc.internal.session;

import dev.cairn.errors.CairnException;
import dev.cairn.errors.CommitUnknownException;
import dev.cairn.errors.ConflictException;
import dev.cairn.errors.CorruptionException;
import dev.cairn.errors.FencedException;
import dev.cairn.errors.InvalidInputException;
import dev.cairn.errors.NewerFormatException;
import dev.cairn.errors.VersionExpiredException;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLTransactionRollbackException;
import java.time.DateTimeException;
import java.util.concurrent.Callable;
import org.apache.calcite.runtime.CalciteContextException;
import org.apache.calcite.runtime.CalciteException;
import org.jspecify.annotations.Nullable;

/** Gives every failure its SQLState. */
public final class SqlErrors {
    public static final String UNSET_PARAMETER = "07001";
    public static final String BAD_VALUE = "22000";
    static final String UNSUPPORTED = "0A000";
    static final String NULL_VALUE = "23502";
    static final String DUPLICATE_KEY = "23505";
    static final String IN_TRANSACTION = "25001";
    static final String READ_ONLY = "25006";
    static final String ROLLED_BACK = "40000";
    static final String BAD_STATEMENT = "42000";

    private SqlErrors() {}

    /** Carries a failure through code that throws no checked exceptions. */
    private static final class Carrier extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final SQLException failure;

        Carrier(SQLException failure) {
            super(failure.getMessage(), failure);
            this.failure = failure;
        }
    }

    public static RuntimeException unchecked(SQLException failure) {
        return new Carrier(failure);
    }

    public static RuntimeException refuse(String state, String message) {
        return new Carrier(create(state, message, null));
    }

    /** Runs an action, and translates what it throws. */
    public static <T> T call(Callable<T> action) throws SQLException {
        try {
            return action.call();
        } catch (Exception | ExceptionInInitializerError | AssertionError | StackOverflowError e) {
            // Calcite works out constants in class initializers, and reports what it cannot plan as an AssertionError.
            throw translate(e);
        }
    }

    public static SQLException translate(Throwable failure) {
        Throwable last = failure;
        for (Throwable each = failure; each != null; each = each.getCause()) {
            if (each instanceof Carrier carrier) {
                return carrier.failure;
            }
            if (each instanceof CairnException cairn) {
                return create(state(cairn), cairn.getMessage(), cairn);
            }
            last = each;
        }
        for (Throwable each = failure; each != null; each = each.getCause()) {
            if (each instanceof CalciteContextException) {
                return create(BAD_STATEMENT, each.getMessage(), each);
            }
        }
        if (last instanceof SQLException sql) {
            return sql;
        }
        if (last instanceof StackOverflowError) {
            return create("54001", "the statement is nested too deeply", failure);
        }
        if (last instanceof NumberFormatException) {
            return create(
                    BAD_VALUE,
                    "text that is not a number was used as one: "
                            + String.valueOf(last.getMessage()).replace("For input string: ", ""),
                    failure);
        }
        boolean data = last instanceof ArithmeticException
                || last instanceof IllegalArgumentException
                || last instanceof CalciteException
                || last instanceof DateTimeException;
        String message = last.getMessage() == null ? last.toString() : last.getMessage();
        if (data) {
            return create(BAD_VALUE, message, failure);
        }
        // The planner's messages go on with the whole plan.
        Throwable reason = last.getSuppressed().length > 0 ? last.getSuppressed()[0] : last;
        String first = reason.toString().lines().findFirst().orElse("");
        return create(
                "HY000", "cannot run the statement: " + first.substring(0, Math.min(first.length(), 300)), failure);
    }

    private static String state(CairnException failure) {
        if (failure instanceof ConflictException) {
            return "40001";
        } else if (failure instanceof CommitUnknownException) {
            return "40003";
        } else if (failure instanceof FencedException) {
            return ROLLED_BACK;
        } else if (failure instanceof InvalidInputException) {
            return BAD_VALUE;
        } else if (failure instanceof VersionExpiredException) {
            return "72000";
        } else if (failure instanceof NewerFormatException) {
            return UNSUPPORTED;
        }
        return failure instanceof CorruptionException ? "XX001" : "58030";
    }

    private static SQLException create(String state, @Nullable String message, @Nullable Throwable cause) {
        return switch (state.substring(0, 2)) {
            case "0A" -> new SQLFeatureNotSupportedException(message, state, cause);
            case "22" -> new SQLDataException(message, state, cause);
            case "23" -> new SQLIntegrityConstraintViolationException(message, state, cause);
            // An unknown outcome is no rollback.
            case "40" ->
                state.equals("40003")
                        ? new SQLException(message, state, cause)
                        : new SQLTransactionRollbackException(message, state, cause);
            case "42" -> new SQLSyntaxErrorException(message, state, cause);
            default -> new SQLException(message, state, cause);
        };
    }
}
