rules:
  - id: go-sql-injection
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: medium
    cwe: [89]
    summary: A string is formatted into the statement where a value belongs. Whoever controls it can rewrite the query.
    fix: Use a placeholder (`?` or `$1`) and pass the value as a further argument of `Query` or `Exec`.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      syntax:
        utils:
          safe:
            regex: '^["`0-9]|^strconv\.|(?i:quote|escape|placeholder)'
        rule:
          any:
            - kind: call_expression
              all:
                - has: { field: function, regex: '^fmt\.Sprintf$' }
                - has: { field: arguments, has: { nthChild: 1, regex: '(?i)([a-z_]\s*[=<>]|\slike)\s*''?(%%)?%[sv]|''%[sv]''' } }
                - has: { field: arguments, has: { pattern: $_, not: { matches: safe } } }
            - kind: binary_expression
              all:
                - has: { field: left, regex: '(?i)([=<>]|\slike|values\s*\(|'',)\s*[''%]*["`]$' }
                - not: { has: { field: right, matches: safe } }
          regex: '(?is)^(fmt\.Sprintf\(\s*)?["`]\s*(select\s.*\sfrom\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
    examples:
      flagged:
        - func f() { db.Query(fmt.Sprintf("SELECT * FROM users WHERE name = '%s'", name)) }
        - func f() { db.Exec("DELETE FROM users WHERE id = " + id) }
      clean:
        - func f() { db.Query("SELECT * FROM users WHERE name = $1", name) }
        - func f() { db.Query(fmt.Sprintf("SELECT * FROM %s WHERE id = %d", table, id)) }
        - func f() { db.Exec("DELETE FROM users WHERE id = " + strconv.Itoa(id)) }

  - id: go-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The client accepts any certificate and checks none itself, so anyone on the network path can pose as the server.
    fix: Remove `InsecureSkipVerify`. Trust a private authority through `RootCAs`.
    keywords: [insecureskipverify]
    match:
      syntax:
        rule:
          kind: keyed_element
          regex: '^InsecureSkipVerify\s*:\s*true$'
          not:
            any:
              - inside: { has: { regex: ^Verify(PeerCertificate|Connection) } }
              - inside: { stopBy: end, kind: if_statement }
    examples:
      flagged: ["var c = &tls.Config{InsecureSkipVerify: true}"]
      clean:
        - "var c = &tls.Config{InsecureSkipVerify: options.Insecure}"
        - "var c = &tls.Config{InsecureSkipVerify: true, VerifyConnection: checkPin}"
        - "func f() { if insecure { c = &tls.Config{InsecureSkipVerify: true} } }"
