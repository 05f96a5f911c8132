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
    keywords: [$_get, $_post, $_request, $_cookie, $request]
    match:
      flow:
        from: [request]
        sinks:
          - { call: 'mysql_query|DB\.(select|statement|raw)|.*\.(query|multi_query|exec|prepare|whereRaw)', arguments: [0], unless: '^\$request' }
          - { call: 'mysqli_(multi_)?query|mysqli_prepare|pg_query', arguments: [1] }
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
