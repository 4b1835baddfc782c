import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.sql.*;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.*;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.postgresql.util.PGInterval;

/** Tries the stock driver against the server that the PG* variables name. */
public class Jdbc {
  interface Action {
    void run() throws Exception;
  }

  /** After five runs the driver names a statement, describes it no more, and asks for binary results. */
  static final int RUNS = 8;

  public static void main(String[] args) throws Exception {
    // A zone other than UTC shows up any value that is shifted on its way.
    TimeZone.setDefault(TimeZone.getTimeZone("Asia/Kolkata"));
    String url = "jdbc:postgresql://" + System.getenv("PGHOST") + ":" + System.getenv("PGPORT") + "/shop";
    try (Connection db = DriverManager.getConnection(url, "ann", System.getenv("PGPASSWORD"))) {
      expect(true, db.isValid(5));
      types(db);
      richTypes(db);
      parameters(db);
      batches(db);
      cursors(db);
      savepoints(db);
      copy(db);
      cancel(db);
      schemaChange(db);
      metadata(db);
    }
    System.out.println("JDBC: passed");
  }

  static void types(Connection db) throws Exception {
    run(db, "CREATE TABLE kinds (a BOOLEAN, b SMALLINT, c INT, d BIGINT, e REAL, f DOUBLE, g DECIMAL(38,10),"
        + " h VARCHAR(9), i DATE, j TIMESTAMP)");
    List<Object> values = List.of(true, (short) -7, Integer.MIN_VALUE, Long.MAX_VALUE, 0.1f, 1e-300,
        new BigDecimal("-1234567890123456789012345678.0000000900"), "日本語",
        LocalDate.of(1, 1, 1), LocalDateTime.of(1969, 12, 31, 23, 59, 59, 999_999_000));
    PreparedStatement insert = db.prepareStatement("INSERT INTO kinds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    PreparedStatement select = db.prepareStatement("SELECT * FROM kinds");
    for (int run = 0; run < RUNS; run++) {
      run(db, "TRUNCATE kinds");
      for (int at = 0; at < values.size(); at++) insert.setObject(at + 1, values.get(at));
      expect(1, insert.executeUpdate());
      ResultSet row = select.executeQuery();
      row.next();
      for (int at = 0; at < values.size(); at++) expect(values.get(at), row.getObject(at + 1, values.get(at).getClass()));
    }
    ResultSetMetaData columns = select.getMetaData();
    expect(List.of(Types.NUMERIC, 38, 10), List.of(columns.getColumnType(7), columns.getPrecision(7), columns.getScale(7)));
    expect(Types.DATE, insert.getParameterMetaData().getParameterType(9));
  }

  static void richTypes(Connection db) throws Exception {
    run(db, "CREATE TABLE rich (a TIMESTAMPTZ, b TIME, c UUID, d INTERVAL, e BYTEA, f BIGINT[], g TEXT[], h JSON)");
    List<Object> values = List.of(OffsetDateTime.parse("2024-07-01T12:00:00.000001Z"), LocalTime.of(1, 2, 3, 4000),
        new UUID(-1, 7), new PGInterval(1, 2, -3, 4, 5, 6.5));
    byte[] bytes = {0, -1};
    Long[] numbers = {Long.MIN_VALUE, null};
    String[] words = {"a\"b", "NULL", null};
    PreparedStatement insert = db.prepareStatement("INSERT INTO rich VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    PreparedStatement select = db.prepareStatement("SELECT * FROM rich");
    for (int run = 0; run < RUNS; run++) {
      run(db, "TRUNCATE rich");
      for (int at = 0; at < values.size(); at++) insert.setObject(at + 1, values.get(at));
      insert.setBytes(5, bytes);
      insert.setObject(6, numbers);
      insert.setObject(7, words);
      insert.setObject(8, "{\"a\": 1}", Types.OTHER);
      expect(1, insert.executeUpdate());
      ResultSet row = select.executeQuery();
      row.next();
      for (int at = 0; at < values.size(); at++) expect(values.get(at), row.getObject(at + 1, values.get(at).getClass()));
      expect(Arrays.toString(bytes), Arrays.toString(row.getBytes(5)));
      expect(Arrays.asList(numbers), Arrays.asList((Long[]) row.getArray(6).getArray()));
      expect(Arrays.asList(words), Arrays.asList((String[]) row.getArray(7).getArray()));
      expect("{\"a\":1}", row.getString(8));
    }
    expect(List.of("timestamptz", "time", "uuid", "interval", "bytea", "_int8", "_text", "json"),
        column(db.getMetaData().getColumns(null, "public", "rich", "%"), 6));
    run(db, "DROP TABLE rich");
  }

  static void parameters(Connection db) throws Exception {
    run(db, "CREATE TABLE t AS SELECT n, DATE '2024-01-01' + n AS day, TIMESTAMP '2024-01-01 08:30:00' AS moment"
        + " FROM generate_series(1, 1000) AS s (n)");
    expectAnswer(db, "1.5", "SELECT 3 / ?", 2.0);
    expectAnswer(db, "2", "SELECT count(*) FROM t WHERE n < ?", new BigDecimal("2.5"));
    expectAnswer(db, "1", "SELECT n FROM t WHERE day = ?", java.sql.Date.valueOf("2024-01-02"));
    expectAnswer(db, "1000", "SELECT count(*) FROM t WHERE moment = ?", Timestamp.valueOf("2024-01-01 08:30:00"));
    expectAnswer(db, "7", "SELECT sum(n) FROM t WHERE n = ANY(?)", new int[] {3, 4});
    expectAnswer(db, "1", "SELECT count(*) FROM kinds WHERE h = ANY(?)", new String[] {"日本語", null, "a\"b"});
    expectAnswer(db, "0", "SELECT count(*) FROM t WHERE n = ?", null);
  }

  static void batches(Connection db) throws Exception {
    run(db, "CREATE TABLE batch (n INT NOT NULL)");
    PreparedStatement insert = db.prepareStatement("INSERT INTO batch VALUES (?)");
    for (int n = 0; n < 1000; n++) {
      insert.setInt(1, n);
      insert.addBatch();
    }
    expect(1000, Arrays.stream(insert.executeBatch()).sum());
    insert.addBatch();
    insert.setNull(1, Types.INTEGER);
    insert.addBatch();
    expectFailure("23502", insert::executeBatch);
    expect(List.of("1000"), column(run(db, "SELECT count(*) FROM batch"), 1));
  }

  static void cursors(Connection db) throws Exception {
    db.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    expect(Connection.TRANSACTION_SERIALIZABLE, db.getTransactionIsolation());
    db.setAutoCommit(false);
    Statement select = db.createStatement();
    select.setFetchSize(64);
    ResultSet rows = select.executeQuery("SELECT n FROM t");
    run(db, "DELETE FROM t");
    expect(1000, column(rows, 1).size());
    db.rollback();
    db.setReadOnly(true);
    expectFailure("25006", () -> run(db, "DELETE FROM t"));
    db.rollback();
    db.setReadOnly(false);
    db.setAutoCommit(true);
    expect(List.of("1000"), column(run(db, "SELECT count(*) FROM t"), 1));
  }

  static void savepoints(Connection db) throws Exception {
    db.setAutoCommit(false);
    run(db, "DELETE FROM t WHERE n > 10");
    for (boolean named : List.of(false, true)) {
      Savepoint point = named ? db.setSavepoint("Named") : db.setSavepoint();
      run(db, "DELETE FROM t");
      expectFailure("42P01", () -> run(db, "SELECT * FROM missing"));
      db.rollback(point);
      db.releaseSavepoint(point);
      expect(List.of("10"), column(run(db, "SELECT count(*) FROM t"), 1));
    }
    db.rollback();
    db.setAutoCommit(true);
  }

  static void copy(Connection db) throws Exception {
    CopyManager copy = db.unwrap(PGConnection.class).getCopyAPI();
    expect(2L, copy.copyIn("COPY batch FROM STDIN", new StringReader("-1\n-2\n")));
    expectFailure("22P02", () -> copy.copyIn("COPY batch FROM STDIN", new StringReader("-3\nx\n")));
    StringWriter text = new StringWriter();
    expect(2L, copy.copyOut("COPY (SELECT n FROM batch WHERE n < 0 ORDER BY n) TO STDOUT", text));
    expect("-2\n-1\n", text.toString());
  }

  static void cancel(Connection db) throws Exception {
    Statement endless = db.createStatement();
    endless.setQueryTimeout(1);
    expectFailure("57014", () -> endless.execute("SELECT count(*) FROM t a, t b, t c, t d WHERE (a.n + b.n + c.n) % 7 = d.n % 5 + a.n % 2"));
  }

  static void schemaChange(Connection db) throws Exception {
    PreparedStatement select = db.prepareStatement("SELECT * FROM t WHERE n = 1");
    for (int run = 0; run < RUNS; run++) select.executeQuery();
    run(db, "ALTER TABLE t DROP COLUMN day");
    expect(List.of("2024-01-01 08:30:00"), column(select.executeQuery(), 2));
  }

  static void metadata(Connection db) throws Exception {
    run(db, "CREATE TABLE pairs (a INT, b VARCHAR(9) COMMENT 'note', c DECIMAL(7,2), PRIMARY KEY (b, a), INDEX by_c (c))");
    DatabaseMetaData meta = db.getMetaData();
    expect("public", db.getSchema());
    expect(List.of("information_schema", "parts", "pg_catalog", "public"), column(meta.getSchemas(), 1));
    expect(List.of("batch", "pairs"), column(meta.getTables(null, "public", "%", new String[] {"TABLE"}), 3).stream()
        .filter(Set.of("batch", "pairs", "by_c")::contains).toList());
    expect(List.of("int4", "varchar", "numeric"), column(meta.getColumns(null, "public", "pairs", "%"), 6));
    expect(List.of("10", "9", "7"), column(meta.getColumns(null, "public", "pairs", "%"), 7));
    expect(Arrays.asList(null, "note", null), column(meta.getColumns(null, "public", "pairs", "%"), 12));
    expect(List.of("b", "a"), column(meta.getPrimaryKeys(null, "public", "pairs"), 4));
    expect(List.of("b", "a", "c"), column(meta.getIndexInfo(null, "public", "pairs", false, false), 9));
    expect(List.of(), column(meta.getImportedKeys(null, "public", "pairs"), 1));
    expect(List.of(), column(meta.getExportedKeys(null, "public", "pairs"), 1));
    expect(List.of(), column(meta.getCrossReference(null, "public", "pairs", null, "public", "batch"), 1));
    expect(List.of("a", "b"), column(meta.getBestRowIdentifier(null, "public", "pairs", 0, false), 2));
    expect(List.of("shop"), column(meta.getCatalogs(), 1));
    expect(List.of("lower"), column(meta.getFunctions(null, "pg_catalog", "lower"), 3));
    expect(List.of(), column(meta.getFunctions(null, "public", "%"), 3));
    expect(List.of(), column(meta.getFunctionColumns(null, "public", "%", "%"), 3));
    expect(List.of(), column(meta.getProcedures(null, null, "%"), 3));
    expect(List.of(), column(meta.getProcedureColumns(null, "public", "%", "%"), 3));
    expect(List.of(), column(meta.getUDTs(null, "public", "%", null), 3));
    expect(true, column(meta.getTablePrivileges(null, "public", "pairs"), 6).contains("SELECT"));
    expect(true, column(meta.getColumnPrivileges(null, "public", "pairs", "a"), 7).contains("SELECT"));
    expect(true, column(meta.getTypeInfo(), 1).contains("numeric"));
    expect(true, meta.getSQLKeywords().contains("ilike"));
  }

  static ResultSet run(Connection db, String sql) throws SQLException {
    Statement statement = db.createStatement();
    return statement.execute(sql) ? statement.getResultSet() : null;
  }

  static List<String> column(ResultSet rows, int number) throws SQLException {
    List<String> values = new ArrayList<>();
    while (rows.next()) values.add(rows.getString(number));
    return values;
  }

  static void expectAnswer(Connection db, String expected, String sql, Object parameter) throws SQLException {
    PreparedStatement statement = db.prepareStatement(sql);
    statement.setObject(1, parameter);
    for (int run = 0; run < RUNS; run++) expect(List.of(expected), column(statement.executeQuery(), 1));
  }

  static void expectFailure(String sqlState, Action action) throws Exception {
    try {
      action.run();
    } catch (SQLException error) {
      expect(sqlState, error.getSQLState());
      return;
    }
    throw new AssertionError("expected SQLSTATE " + sqlState);
  }

  static void expect(Object expected, Object actual) {
    if (!Objects.equals(expected, actual)) throw new AssertionError("expected " + expected + ", got " + actual);
  }
}
