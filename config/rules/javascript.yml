# Also for TypeScript and TSX.
rules:
  - id: js-sql-injection
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: medium
    cwe: [89]
    summary: A variable is joined into the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Use the driver's placeholders (`?` or `$1`) and pass the values beside the statement.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      syntax:
        utils:
          safe:
            any:
              - kind: number
              - kind: string
              - regex: '^([A-Za-z_.]+\.)?[A-Z][A-Z0-9_]+$|^(Number|parseInt|parseFloat)\(|(?i:quote|escape|placeholder)'
        rule:
          any:
            - kind: template_string
              # A tag, as in sql`...`, receives the values apart from the text.
              not: { inside: { kind: call_expression } }
              has:
                kind: template_substitution
                follows: { regex: &value-next '(?i)([=<>]|\slike|values\s*\(|'',)\s*[\\''"%]*$' }
                not: { has: { matches: safe } }
            - kind: binary_expression
              all:
                - has: { field: operator, regex: '^\+$' }
                - has: { field: left, regex: *value-next }
                - not: { has: { field: right, matches: safe } }
          regex: '(?is)^[''"`]\s*(select\s.*\sfrom\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
    examples:
      flagged:
        - db.query(`SELECT * FROM users WHERE name = '${name}'`)
        - const sql = "DELETE FROM users WHERE id = " + req.params.id
      clean:
        - db.query("SELECT * FROM users WHERE id = $1", [id])
        - sql`SELECT * FROM users WHERE id = ${id}`
        - db.query(`SELECT * FROM ${table} WHERE id = $${index}`, values)
        - db.query("SELECT * FROM users WHERE name = " + db.escape(name))

  - id: js-shell-injection
    title: Variable formatted into a shell command
    lens: security
    category: command-injection
    severity: medium
    confidence: medium
    cwe: [78]
    summary: "`exec` hands a shell a command that is built from an unquoted variable, so the variable can add commands of its own."
    fix: Use `execFile` or `spawn` with an array of arguments.
    keywords: [child_process exec]
    match:
      syntax:
        utils:
          variable:
            any: [{ kind: identifier }, { kind: member_expression }, { kind: subscript_expression }, { kind: call_expression }]
            not: { regex: '^([A-Za-z_.]+\.)?[A-Z][A-Z0-9_]+$|^(__dirname|process\.execPath)$|^(Number|parseInt)\(|(?i:quote|escape|pid$)' }
        rule:
          kind: call_expression
          all:
            - has: { field: function, regex: '^((child_?[pP]rocess|cp|require\([''"](node:)?child_process[''"]\))\.)?exec(Sync)?$' }
            - has:
                field: arguments
                has:
                  nthChild: 1
                  any:
                    - kind: template_string
                      has: { kind: template_substitution, has: { matches: variable } }
                    - kind: binary_expression
                      all:
                        - has: { field: operator, regex: '^\+$' }
                        - has: { matches: variable, stopBy: { not: { kind: binary_expression } } }
    examples:
      flagged:
        - const { exec } = require("child_process"); exec(`git clone ${url}`)
        - child_process.execSync("ping " + host + " -c 1")
      clean:
        - child_process.execFile("git", ["clone", url])
        - child_process.execSync(`git checkout ${MAIN_BRANCH}`)
        - require("child_process"); pattern.exec(prefix + line)

  - id: js-request-executed
    title: Request data run as code
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [95]
    summary: Data from the HTTP request is evaluated as JavaScript, which lets the sender run code on the server.
    fix: Parse the data with `JSON.parse` or `Number`, or look the action up in a fixed table.
    keywords: [req eval(, req .runin]
    match:
      syntax:
        rule:
          kind: call_expression
          all:
            - has: { field: function, regex: '^(eval|vm\.runIn(New|This)?Context)$' }
            - has:
                field: arguments
                has:
                  nthChild: 1
                  has: { stopBy: end, kind: member_expression, regex: '^req(uest)?\.(query|body|params|cookies|headers)$' }
    examples:
      flagged: [const total = eval(req.body.formula), 'vm.runInNewContext(`(${req.query.code})`)']
      clean: ['eval("require"); use(req.body)', "vm.runInNewContext(script, { input: req.body })"]

  - id: js-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: Node accepts any certificate here, so anyone on the network path can read and alter the traffic.
    fix: Leave the check on. Trust a private authority with the `ca` option or `NODE_EXTRA_CA_CERTS`.
    keywords: [rejectunauthorized, node_tls_reject_unauthorized]
    match:
      syntax:
        rule:
          any:
            - kind: pair
              regex: '^[''"]?rejectUnauthorized[''"]?\s*:\s*false$'
              # On a server, the option only makes client certificates optional.
              not: { inside: { has: { kind: pair, regex: ^requestCert } } }
            - kind: assignment_expression
              regex: '^process\.env[.\[''"]+NODE_TLS_REJECT_UNAUTHORIZED[\]''"]*\s*=\s*[''"]?0[''"]?$'
          not: { inside: { stopBy: end, any: [{ kind: if_statement }, { kind: ternary_expression }] } }
    examples:
      flagged: ["new https.Agent({ rejectUnauthorized: false })", 'process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0"']
      clean:
        - "new https.Agent({ rejectUnauthorized: options.strict })"
        - "if (options.insecure) { agent = new https.Agent({ rejectUnauthorized: false }) }"
        - "tls.createServer({ requestCert: true, rejectUnauthorized: false })"

  - id: js-nan-comparison
    title: Comparison with NaN
    lens: correctness
    category: logic-error
    severity: low
    confidence: high
    cwe: [697]
    summary: NaN equals nothing, not even itself, so this comparison always gives the same answer.
    fix: Use `Number.isNaN(value)`.
    keywords: [nan ==, nan !=]
    match:
      syntax:
        rule:
          kind: binary_expression
          all:
            - has: { field: operator, regex: "^[=!]==?$" }
            - has: { regex: '^(Number\.)?NaN$' }
    examples:
      flagged: ["if (parseInt(text) === NaN) fail()"]
      clean: ["if (Number.isNaN(total) === true) fail()", 'if (text === "NaN") fail()']
