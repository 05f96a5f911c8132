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
          - { call: '(.*\.)?(query|execute)(Async|Sql|Query)?|.*\.(exec|raw|run|all|get|each|prepare|unsafe|any|one|many|none|oneOrNone|manyOrNone|\$(query|execute)RawUnsafe)', arguments: [0], unless: '^[\w.$]+(<[^`]*>)?`' }
        sanitizers: &sql-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
          # Values that are bound beside the text, as in `{ text, values }`.
          - syntax: { rule: { kind: pair, has: { field: key, regex: '^(values|args|replacements|bind|parameters|params)$' } } }
          - { call: '.*\.(map|fill)', with: '=>\s*([''"]\(?\?[?, )]*[''"]|`\$\$\{[^}]*\}`)\s*\)$|fill\([''"]\?' }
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
        - db.query(`SELECT * FROM users LIMIT ${+req.query.limit}`)
        - db.query("SELECT * FROM users WHERE id = $1", [req.params.id])
        - 'db.query({ text: "SELECT * FROM users WHERE id = $1", values: [req.params.id] })'
        - db.query(`SELECT * FROM users WHERE id IN (${req.body.ids.map(() => "?").join()})`, req.body.ids)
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
    severity: medium
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Use the driver's placeholders (`?` or `$1`) and pass the values beside the statement.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      flow:
        built_after: '(?i)([=<]|[^->]>|\slike|values\s*\(|'',)\s*[\\''"%]*$'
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

  - id: js-request-sql-fragment
    title: Request data in raw SQL given to a query builder
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: The builder copies this text into the statement as it stands, so the sender can rewrite the query.
    fix: Bind the value, as in `whereRaw("name = ?", [name])`. Choose column names from a fixed list.
    keywords: [raw(, rawunsafe, literal(, querybuilder]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '.*\.((\w*[wW]here|\w*[hH]aving|orderBy|groupBy|join|from)Raw|\$(query|execute)RawUnsafe)|(?i:(.*\.)?(knex|db|trx|sql|prisma)\.raw|.*sequelize\.literal)', arguments: [0] }
          - { call: '(?i).*(querybuilder|\bqb).*\.((and|or)?(where|having)|(add)?(order|group)by)', arguments: [0] }
        sanitizers:
          - call: '(?i).*(quote|escape).*'
          - syntax: { rule: { kind: object } }
    examples:
      flagged:
        - knex("users").whereRaw(`name = '${req.query.name}'`)
        - 'User.findAll({ order: sequelize.literal(req.query.sort) })'
        - repo.createQueryBuilder("u").where("u.name = '" + req.body.name + "'").getMany()
      clean:
        - knex("users").whereRaw("name = ?", [req.query.name])
        - 'repo.createQueryBuilder("u").where({ name: req.body.name })'

  - id: js-request-query-operator
    title: Request object in a MongoDB filter
    lens: security
    category: nosql-injection
    severity: high
    confidence: medium
    cwe: [943]
    summary: 'The sender can put an object such as `{"$ne": null}` where a string is expected, and so match documents whose values they do not know.'
    fix: 'Check that the value is a string, or compare it with `{ $eq: value }`.'
    keywords: [req .findone, req .find(, req .updateone, req .updatemany, req .deleteone, req .deletemany]
    match:
      flow:
        sources: [{ name: '(.*\.)?(req|request)\.(body|query)' }, { call: '(req|request)\.json' }]
        # Whatever is joined to a string is a string.
        harmless_after: '^'
        sinks:
          - call: '(.*\.)?([A-Z]\w+|\w*(Model|Col|Collection)|collection(\(\))?|db\.\w+)\.(find|findOne(And\w+)?|(update|delete)(One|Many))'
            arguments: [0]
            unless: '\.find\(\s*(function|\(?\w+\)?\s*=>)'
        sanitizers:
          - call: 'String|.*\.(toString|trim|to(Lower|Upper)Case|replace|split)'
          - syntax: { rule: { kind: pair, has: { field: key, regex: '^[''"]?(where|include|order|limit|offset|skip|take|\$(eq|ne|n?in|[gl]te?|regex|search|where))[''"]?$' } } }
          - syntax: { rule: { kind: shorthand_property_identifier, regex: ^where$ } }
        guards:
          - { syntax: { rule: { kind: binary_expression, regex: '[^!=]===?\s*.string.$', has: &type-of { pattern: typeof $VALUE } } } }
          - { syntax: { rule: { kind: binary_expression, regex: '!==?\s*.string.$', has: *type-of } }, safe_if: fails }
    examples:
      flagged:
        - 'const { name, token } = req.body; db.collection("users").findOne({ name, token })'
        - Order.find(req.query)
      clean:
        - 'User.findOne({ name: String(req.body.name), _id: req.params.id })'
        - 'User.findOne({ where: { name: req.body.name } })'
        - 'function f(req) { const { name } = req.body; if (typeof name !== "string") return; User.findOne({ name }) }'

  - id: js-request-where-script
    title: Request data in a MongoDB script
    lens: security
    category: nosql-injection
    severity: high
    confidence: high
    cwe: [943]
    summary: The database runs `$where` as JavaScript, so the sender can read other documents or stall the server.
    fix: Write the condition with query operators.
    keywords: [$where]
    match:
      flow:
        from: [request]
        sinks:
          - syntax: { rule: { kind: pair, all: [{ has: { field: key, regex: '\$where' } }, { has: { field: value, pattern: $VALUE } }] } }
          - { call: '.*\.\$where', arguments: [0] }
    examples:
      flagged: ['orders.find({ $where: `this.total > ${req.query.min}` })']
      clean: ['orders.find({ $where: `this.total > ${Number(req.query.min)}` })']

  - id: js-built-where-script
    title: Value formatted into a MongoDB script
    lens: security
    category: nosql-injection
    severity: medium
    confidence: medium
    cwe: [943]
    summary: A variable becomes part of the JavaScript that the database runs for `$where`. Whoever controls it can read other documents or stall the server.
    fix: Write the condition with query operators.
    keywords: [$where]
    match:
      flow:
        built_after: '[=<>(,]\s*[\\''"]*$'
        sinks:
          - syntax: { rule: { kind: pair, all: [{ has: { field: key, regex: '\$where' } }, { has: { field: value, pattern: $VALUE } }] } }
          - { call: '.*\.\$where', arguments: [0] }
    examples:
      flagged:
        - 'function find(min) { return orders.find({ $where: "this.total > " + min }) }'
        - "function find(name) { return users.find({ $where: `this.name == '${name}'` }) }"
      clean: ['function find(min) { return orders.find({ $where: "this.total > " + Number(min) }) }']

  - id: js-request-ldap-xpath
    title: Request data in an LDAP filter or XPath
    lens: security
    category: query-injection
    severity: high
    confidence: high
    cwe: [90, 643]
    summary: The sender can rewrite the filter, and so match entries that are not theirs.
    fix: Escape the value for the query language, or pass it as a variable.
    keywords: [ldap search, xpath]
    match:
      flow:
        from: [request]
        text: '\(\w+=|/[\w*]+\['
        sinks:
          - { call: '.*\.search', arguments: [1] }
          - { call: 'xpath\.(select1?|evaluate|parse)', arguments: [0] }
    examples:
      flagged: ['ldap.search(base, { filter: `(uid=${req.body.user})` })', 'xpath.select(`//user[@name="${req.query.name}"]`, doc)']
      clean: ['ldap.search(base, { filter: `(uid=${escapeFilter(req.body.user)})` })']
