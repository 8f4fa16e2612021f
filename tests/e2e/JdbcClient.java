// Prints what PostgreSQL's JDBC driver gets from a server. Run by test_serve_clients.py.
import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;
import org.postgresql.PGConnection;

public class JdbcClient {
  static String text(Object cell) throws SQLException {
    if (cell instanceof java.sql.Array list) return Arrays.toString((Object[]) list.getArray());
    return String.valueOf(cell);
  }

  static void print(String label, ResultSet rows, String... columns) throws SQLException {
    var line = new StringBuilder(label + ":");
    while (rows.next()) {
      var cells = new ArrayList<String>();
      for (String column : columns) cells.add(text(rows.getObject(column)));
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
    var indexes = meta.getIndexInfo(null, "crm", "people", false, true);
    print("index", indexes, "INDEX_NAME", "COLUMN_NAME", "NON_UNIQUE");
    System.out.println("keywords: " + meta.getSQLKeywords().contains("limit"));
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

  static void described(Connection db) throws SQLException {
    var query = db.prepareStatement("FROM people WHERE id = ? AND born = ? AND balance = ?");
    var types = query.getParameterMetaData();
    var line = new StringBuilder("described:");
    for (int i = 1; i <= 3; i++) line.append(" ").append(types.getParameterTypeName(i));
    System.out.println(line);
  }

  // The driver leaves the types of dates and timestamps open.
  static void times(Connection db) throws SQLException {
    var query =
        db.prepareStatement(
            "SELECT *, [id] ids FROM people__history WHERE born = ? AND _valid_from = ? AND born < ?"
                + " AND _valid_from <= ? AND id = ANY(?) AND name = ANY(?) AND ? IS NULL LIMIT ?");
    for (int run = 0; run < 8; run++) {
      query.setDate(1, java.sql.Date.valueOf("2001-12-01"));
      query.setTimestamp(2, Timestamp.from(Instant.parse("2020-01-01T00:00:00Z")));
      query.setObject(3, LocalDate.of(2001, 12, 2));
      query.setObject(4, OffsetDateTime.parse("2019-12-31T19:00:00-05:00"));
      query.setArray(5, db.createArrayOf("int8", new Long[] {2L, 3L}));
      query.setObject(6, new String[] {"Cy", "a,b"});
      query.setNull(7, Types.INTEGER);
      query.setInt(8, 5);
      if (run == 2) query.getParameterMetaData();
      print("found", query.executeQuery(), "id", "balance", "born", "_valid_from", "ids");
    }
  }

  static void batch(Connection db) throws SQLException {
    var insert = db.prepareStatement("INSERT INTO notes VALUES (?, ?)");
    for (int id = 10; id < 13; id++) {
      insert.setInt(1, id);
      insert.setString(2, id == 11 ? null : "note");
      insert.addBatch();
    }
    System.out.println("batch: " + Arrays.toString(insert.executeBatch()));
    int deleted = db.createStatement().executeUpdate("DELETE FROM notes WHERE id >= 10");
    System.out.println("deleted: " + deleted);
  }

  public static void main(String[] args) throws Exception {
    try (Connection db = DriverManager.getConnection(args[0], "ana", args[1])) {
      catalogue(db.getMetaData());
      parameters(db);

      try (var root = DriverManager.getConnection(args[0] + "?currentSchema=crm", "root", args[1])) {
        described(root);
        times(root);
        batch(root);
      }
      db.setSchema("crm");
      System.out.print("copied: ");
      String copy = "COPY (SELECT id, name FROM people WHERE id < 3) TO STDOUT (FORMAT csv)";
      db.unwrap(PGConnection.class).getCopyAPI().copyOut(copy, System.out);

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
