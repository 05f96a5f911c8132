rules:
  - id: js-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Use the driver's placeholders (`?` or `$1`) and pass the values beside the statement.
    keywords: [select from, insert into, update set, delete from]
    match:
      flow:
        from: [request]
        text: '(?i)\b(select|insert|update|delete)\s'
        sinks: &sql-sinks
          - { call: '.*\.(query|execute|exec|raw|run|all|get|each|prepare|\$(query|execute)RawUnsafe)', arguments: [0] }
        sanitizers: &sql-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
    examples:
      flagged:
        - |
          app.get("/", (req, res) => {
            const { id, sort = "name" } = req.query
            let sql = "SELECT * FROM users"
            if (sort) sql += ` ORDER BY ${sort}`
            pool.connect().then((db) => db.query(sql))
          })
        - const { body } = req; body.ids.forEach((id) => db.run("DELETE FROM t WHERE id = " + id))
      clean:
        - db.query("SELECT * FROM users WHERE id = $1", [req.params.id])
        - |
          function list(req) {
            const sort = req.query.sort
            if (!COLUMNS.includes(sort)) return
            db.query(`SELECT * FROM users ORDER BY ${sort}`)
          }

  - id: js-sql-injection
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Use the driver's placeholders (`?` or `$1`) and pass the values beside the statement.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      flow:
        built_after: '(?i)([=<>]|\slike|values\s*\(|'',)\s*[\\''"%]*$'
        text: '(?is)^[(\s]*(select\s.*from\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
        sinks: *sql-sinks
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - db.query(`SELECT * FROM users WHERE name = '${name}'`)
        - const sql = "DELETE FROM users WHERE id = " + id; db.run(sql)
      clean:
        - db.query("SELECT * FROM users WHERE id = $1", [id])
        - sql`SELECT * FROM users WHERE id = ${id}`
        - db.query(`SELECT * FROM ${table} WHERE id = $${index}`, values)
        - db.query("SELECT * FROM users WHERE name = " + db.escape(name))

  - id: js-request-command
    title: Request data in a shell command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request becomes part of a command that a shell runs, so the sender can run commands on the server.
    fix: Use `execFile` or `spawn` with an array of arguments.
    keywords: [child_process exec]
    match:
      flow:
        from: [request]
        sinks: &shell-sinks
          - { call: 'child_process\.exec(Sync)?', arguments: [0] }
        sanitizers: &shell-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
          - name: '__dirname|process\.execPath|.*pid'
    examples:
      flagged:
        - import { exec as run } from "node:child_process"; run("ping " + req.query.host)
        - import * as cp from "child_process"; cp.exec(req.body.command)
        - require("child_process").exec(req.body.command)
      clean:
        - child_process.execFile("ping", [req.query.host])

  - id: js-shell-injection
    title: Variable formatted into a shell command
    lens: security
    category: command-injection
    severity: medium
    confidence: medium
    cwe: [78]
    summary: A shell runs a command that is built from an unquoted variable. A space in it breaks the command, and a `;` starts another.
    fix: Use `execFile` or `spawn` with an array of arguments.
    keywords: [child_process exec]
    match:
      flow:
        built_after: '\S'
        sinks: *shell-sinks
        sanitizers: *shell-sanitizers
    examples:
      flagged:
        - const { exec } = require("child_process"); exec(`git clone ${url}`)
        - const cp = require("child_process"); cp.execSync("ping " + host + " -c 1")
      clean:
        - child_process.execFile("git", ["clone", url])
        - child_process.execSync(`git checkout ${MAIN_BRANCH}`)
        - require("child_process"); pattern.exec("a" + line)
