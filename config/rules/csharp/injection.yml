rules:
  - id: csharp-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Put a parameter such as `@name` in the statement, and add the value to `Parameters`.
    keywords: [command, sqlraw, dataadapter]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(.*\.)?(Sql|Sqlite|SQLite|MySql|Npgsql|OleDb|Oracle)(Command|DataAdapter)|.*\.(From|Execute)SqlRaw(Async)?', arguments: [0] }
          - assign: '(.*\.)?CommandText'
    examples:
      flagged:
        - |
          class A { [HttpGet] public void F(string name) {
            var sql = $"SELECT * FROM users WHERE name = '{name}'";
            using var command = new SqlCommand(sql, connection);
          } }
        - class A { void F() { command.CommandText = string.Format("DELETE FROM t WHERE id = {0}", Request.Query["id"]); } }
      clean:
        - class A { void F() { var id = int.Parse(Request.Query["id"]); command.CommandText = "DELETE FROM t WHERE id = " + id; } }
        - class A { void F([FromQuery] string t) { if (!Tables.Contains(t)) return; command.CommandText = "DELETE FROM " + t; } }
