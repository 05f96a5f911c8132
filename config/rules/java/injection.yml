rules:
  - id: java-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Use a `PreparedStatement` with `?` placeholders, and set each value on it.
    keywords: [select from, insert into, update set, delete from]
    match:
      flow:
        from: [request]
        text: '(?i)\b(select|insert|update|delete)\s'
        sinks: &sql-sinks
          - { call: '.*\.(execute(Query|Update)?|prepare(Statement|Call)|addBatch|create(Native)?Query|query(For\w+)?|update)', arguments: [0] }
        sanitizers: &sql-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
    examples:
      flagged:
        - |
          class A { void f(@RequestParam String sort) {
            StringBuilder sql = new StringBuilder("SELECT * FROM users");
            sql.append(" ORDER BY ").append(sort);
            try (ResultSet rows = s.executeQuery(sql.toString())) { show(rows); }
          } }
        - |
          class A { void f() { for (String t : request.getParameterValues("t")) s.execute(String.format("DELETE FROM %s", t)); } }
      clean:
        - class A { void f(@RequestParam int n) { s.executeQuery("SELECT * FROM users LIMIT " + n); } }

  - id: java-sql-injection
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Use a `PreparedStatement` with `?` placeholders, and set each value on it.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      flow:
        built_after: '(?i)([=<>]|\slike|values\s*\(|'',)\s*[\\''"%]*$'
        text: '(?is)^[(\s]*(select\s.*from\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
        sinks: *sql-sinks
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - class A { void f() { s.executeQuery("SELECT * FROM users " + "WHERE name = '" + name + "'"); } }
      clean:
        - class A { void f() { c.prepareStatement("SELECT * FROM " + table + " WHERE name = ?"); } }
        - class A { void f() { s.executeQuery("SELECT * FROM users WHERE role = " + Role.ADMIN); } }
