package dev.cairn.jdbc.internal;

import dev.cairn.jdbc.internal.session.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import org.apache.calcite.avatica.AvaticaConnection;
import org.apache.calcite.avatica.AvaticaStatement;
import org.apache.calcite.avatica.Meta;

/** Avatica would commit a change that is given to {@code executeQuery}, and only then fail for want of rows. */
final class CairnStatement extends AvaticaStatement {
    CairnStatement(
            AvaticaConnection connection, Meta.StatementHandle handle, int type, int concurrency, int holdability) {
        super(connection, handle, type, concurrency, holdability);
    }

    static void expectQuery(String sql) throws SQLException {
        if (Session.isChange(sql)) {
            throw new SQLSyntaxErrorException("this statement gives no rows; run it with executeUpdate", "42000");
        }
    }

    @Override
    public ResultSet executeQuery(String sql) throws SQLException {
        expectQuery(sql);
        // Avatica's own would wrap a failure, and hide its SQLState.
        execute(sql);
        return getResultSet();
    }
}
