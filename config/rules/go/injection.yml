rules:
  - id: go-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Use a placeholder (`?` or `$1`) and pass the value as a further argument of `Query` or `Exec`.
    keywords: [select from, insert into, update set, delete from]
    match:
      flow:
        from: [request]
        text: '(?i)\b(select|insert|update|delete)\s'
        sinks: &sql-sinks
          - { call: '.*\.(Query|QueryRow|Exec|Prepare|Raw)', arguments: [0] }
          - { call: '.*\.(Query|QueryRow|Exec|Prepare)Context', arguments: [1] }
        sanitizers: &sql-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
    examples:
      flagged:
        - |
          func f(w http.ResponseWriter, r *http.Request) {
            sort := r.URL.Query().Get("sort")
            var b strings.Builder
            b.WriteString("SELECT * FROM users ORDER BY ")
            b.WriteString(sort)
            if rows, err := db.Query(b.String()); err != nil { return }
          }
        - func f(c *gin.Context) { var in Input; c.BindJSON(&in); q := "SELECT * FROM "; q += in.Table; db.Query(q) }
      clean:
        - func f() { id, _ := strconv.Atoi(r.FormValue("id")); db.Query(fmt.Sprintf("SELECT * FROM t LIMIT %v", id)) }

  - id: go-sql-injection
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Use a placeholder (`?` or `$1`) and pass the value as a further argument of `Query` or `Exec`.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      flow:
        built_after: '(?i)([=<>]|\slike|values\s*\(|'',)\s*[\\''"%]*$'
        text: '(?is)^[(\s]*(select\s.*from\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
        sinks: *sql-sinks
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - func f() { db.Query(fmt.Sprintf("SELECT * FROM users WHERE name = '%s'", name)) }
        - func f() { db.Exec("DELETE FROM users WHERE id = " + id) }
      clean:
        - func f() { db.Query("SELECT * FROM users WHERE name = $1", name) }
        - func f() { db.Query(fmt.Sprintf("SELECT * FROM %s WHERE id = %d", table, id)) }
        - func f() { db.Exec("DELETE FROM users WHERE id = " + strconv.Itoa(id)) }
