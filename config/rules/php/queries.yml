rules:
  - id: php-sql-injection
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Use a prepared statement, and bind the value.
    keywords: [$_get, $_post, $_request, $_cookie, $_server, $_files, request, input]
    match:
      flow:
        from: [request]
        text: '[a-zA-Z]'
        sinks: &sql-sinks
          - { call: '(mysql|pg|sqlite)_query|(.*\.)?DB\.(select|statement|unprepared|insert|update|delete)|.*\.(query|querySingle|multi_query|exec|prepare|executeQuery|executeStatement|createQuery|get_(results|row|var|col))', arguments: [0], unless: '(?i)^\$(request|\w*xpath)' }
          - { call: 'mysqli_(multi_|real_)?query|mysqli_prepare|pg_query|sqlsrv_query|oci_parse|odbc_exec', arguments: [1] }
        # These clean text for a page, and leave its quotes.
        propagators: [{ call: strip_tags|sanitize_text_field }]
        sanitizers: [{ syntax: { rule: { kind: array_creation_expression, inside: { kind: argument } } } }]
    examples:
      flagged:
        - <?php $db->query("SELECT * FROM users WHERE id = " . $_GET["id"]);
        - |
          <?php $name = trim($_POST['name'] ?? '');
          $sql = "DELETE FROM users";
          $sql .= " WHERE name = '{$name}'";
          mysqli_query($link, $sql) or die();
        - <?php foreach ($_GET["ids"] as $key => $id) { $db->exec("DELETE FROM t WHERE id = $id"); }
      clean:
        - <?php $db->query("SELECT * FROM users WHERE id = " . (int) $_GET["id"]);
        - <?php $db->prepare("SELECT * FROM users WHERE id = ?")->execute([$_GET["id"]]);
        - <?php $id = $_GET["id"]; if (!is_numeric($id)) { die("no"); } $db->query("SELECT * FROM t WHERE id = $id");

  - id: php-sql-fragment
    title: Request data used as raw SQL
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: This text goes into the statement as it stands, so the sender can rewrite the query.
    fix: Bind the value, as in `whereRaw('name = ?', [$name])`. Choose column names from a fixed list.
    keywords: [raw(, querybuilder, $_ query(, $_ exec(]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(.*\.)?DB\.raw|.*\.(select|where|orWhere|having|orderBy|groupBy|from)Raw|(\$qb|.*[qQ]ueryBuilder).*\.(where|andWhere|orWhere|having|orderBy)', arguments: [0] }
          - { call: '\$(pdo|dbh?|conn|mysqli)\.(query|exec)', arguments: [0] }
          - { call: mysqli_query, arguments: [1] }
    examples:
      flagged: ["<?php User::query()->orderByRaw($request->input('sort'))->get();"]
      clean: ["<?php User::whereRaw('name = ?', [$request->input('name')])->get();"]

  - id: php-sql-escaped-unquoted
    title: Escaped request data in SQL, outside quotes
    lens: security
    category: sql-injection
    severity: high
    confidence: medium
    cwe: [89]
    summary: Escaping protects only a value between quotes. Here the sender needs no quote to rewrite the query.
    fix: Use a prepared statement, and bind the value.
    keywords: [$_ escape_string, $_ esc_sql, $_ addslashes]
    match:
      flow:
        from: [request]
        harmless_after: '^[^'']*(''[^'']*''[^'']*)*''[^'']*$|"%?$'
        text: '(?i)^\s*(select|insert|update|delete)\s'
        propagators: [{ call: '.*escape_string|esc_sql|addslashes' }]
        sinks: *sql-sinks
    examples:
      flagged: ['<?php $id = $db->real_escape_string($_GET["id"]); $db->query("SELECT * FROM t WHERE id = $id");']
      clean: ['<?php $id = $db->real_escape_string($_GET["id"]); $db->query("SELECT * FROM t WHERE id = ''$id''");']

  - id: php-sql-built
    title: Variable quoted into an SQL statement
    lens: security
    category: sql-injection
    severity: medium
    confidence: medium
    cwe: [89]
    summary: A variable stands between quotes in the statement's text. Unless it was escaped earlier, whoever controls it can rewrite the query.
    fix: Use a prepared statement, and bind the value.
    keywords: [select where, insert values, update where, delete where]
    match:
      flow:
        built_after: '(?i)(=|\slike)\s*''%?$'
        text: '(?is)^\s*(select|update|delete)\s.*\swhere\s'
        sinks: *sql-sinks
        sanitizers: [{ call: '(?i).*(esc|quote|slashes|sanitize|prepare|date).*' }, { name: '(?i).*(escaped|quoted|safe|_id)' }]
    examples:
      flagged: ['<?php function find($db, $name) { return $db->query("SELECT * FROM users WHERE name = ''$name''"); }']
      clean: ['<?php $name = $db->real_escape_string($name); $db->query("SELECT * FROM users WHERE name = ''$name''");']
