// Prints what PostgreSQL's JDBC driver gets from a server. Run by test_serve_clients.py.
import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

public class JdbcClient {
  static void print(String label, ResultSet rows, String... columns) throws SQLException {
    var line = new StringBuilder(label + ":");
    while (rows.next()) {
      var cells = new ArrayList<String>();
      for (String column : columns) cells.add(String.valueOf(rows.getObject(column)));
      line.append(" ").append(String.join(",", cells));
    }
    System.out.println(line);
  }

  static void catalogue(DatabaseMetaData meta) throws SQLException {
    print("schemas", meta.getSchemas(null, "%r%"), "TABLE_SCHEM");
    var tables = meta.getTables(null, null, "%", new String[] {"TABLE"});
    print("tables", tables, "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE");
    var columns = meta.getColumns(null, "crm", "people", "%");
    print("columns", columns, "COLUMN_NAME", "TYPE_NAME", "COLUMN_SIZE");
    print("key", meta.getPrimaryKeys(null, "crm", "people"), "COLUMN_NAME", "KEY_SEQ");
  }

  static void parameters(Connection db) throws SQLException {
    // From its fifth run the driver names the statement and asks for binary values.
    var lookup = db.prepareStatement("FROM crm.people WHERE id = ? AND balance > ? AND name <> ?");
    for (int run = 0; run < 8; run++) {
      lookup.setLong(1, 1);
      lookup.setBigDecimal(2, new BigDecimal("20.2"));
      lookup.setString(3, "it's");
      print("row", lookup.executeQuery(), "id", "balance");
    }
    var types = db.prepareStatement("SELECT ?::date a, ?::timestamp b, ? c, ? d, ? e");
    types.setDate(1, java.sql.Date.valueOf("2024-02-29"));
    types.setTimestamp(2, Timestamp.valueOf("2024-02-29 09:30:00.5"));
    types.setBoolean(3, true);
    types.setDouble(4, 1.5);
    types.setObject(5, new UUID(0, 1));
    print("types", types.executeQuery(), "a", "b", "c", "d", "e");
  }

  public static void main(String[] args) throws SQLException {
    try (Connection db = DriverManager.getConnection(args[0], "ana", args[1])) {
      catalogue(db.getMetaData());
      parameters(db);

      Statement statement = db.createStatement();
      statement.execute("SET varve.valid_time = '2020-01-01'");
      print("then", statement.executeQuery("FROM crm.people WHERE id = 1"), "balance");

      db.setAutoCommit(false);
      statement.setFetchSize(1000);
      int count = 0;
      for (var rows = statement.executeQuery("FROM range(2500)"); rows.next(); ) count++;
      System.out.println("fetched: " + count);
      db.commit();

      try {
        statement.executeQuery("FROM crm.notes");
      } catch (SQLException refusal) {
        System.out.println("refused: " + refusal.getSQLState());
      }
    }
  }
}
