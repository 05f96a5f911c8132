rules:
  - id: python-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Put a placeholder in the statement, and pass the value in the second argument of `execute`.
    keywords: [.execute, .raw(, .extra(, rawsql, read_sql, exec_driver_sql, sqlalchemy text, db.text, .fetch select]
    match:
      flow:
        from: [request, url]
        sinks:
          - call: '.*\.(execute(many|script|_sql|_query)?|exec_driver_sql|raw|read_sql(_query)?|RawSQL)|(sqlalchemy\.([\w.]+\.)?|db\.)(text|literal_column)|psycopg2?\.sql\.SQL|(.*\.)?(conn|connection|db|database|pool)\.fetch(row|val|_all|_one)?'
            arguments: [0, sql, query]
            unless: '^[\w.]*(schema|command|executor|task)\w*\.execute'
          - { call: '.*\.extra', arguments: [where, select, tables, order_by] }
        sanitizers: &sql-sanitizers
          - call: '(?i).*(quote|escape|placeholder|literal\b).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*|\w+_(lit|literal|oid)|.*\._meta\..*'
    examples:
      flagged:
        - |
          @app.route("/users/<name>")
          def show(name):
              sql = "SELECT * FROM users ORDER BY " + name
              db.execute(sql)
        - |
          from flask import request
          db.execute("SELECT * FROM t WHERE a = " "'%s'" % request.form.get("a"))
        - User.objects.extra(where=["name = '%s'" % request.GET["name"]])
        - |
          from sqlalchemy import text
          def resolve_notes(self, info, owner=None):
              return Note.query.filter(text("owner = '%s'" % owner))
        - |
          @router.post("/list")
          async def users(body: Listing, db: Session = Depends(get_db)):
              await db.execute(f"SELECT * FROM users ORDER BY {body.order}")
      clean:
        - db.execute("SELECT * FROM users WHERE id = %s", (request.args["id"],))
        - db.execute(f"SELECT * FROM users LIMIT {int(request.args['n'])}")
        - User.objects.extra(where=["name = %s"], params=[request.GET["name"]])
        - schema.execute(request.json["query"])
        - |
          @app.route("/users/<int:number>")
          def show(number):
              db.execute(f"SELECT * FROM users LIMIT {number}")
        - |
          @app.route("/users/<int:number>/<tab>")
          def show(number, tab):
              db.execute(f"SELECT * FROM users LIMIT {number}")

  - id: python-sql-injection
    title: Value quoted into an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Put a placeholder in the statement, and pass the value in the second argument of `execute`.
    except_paths: &migrations [migrations/, alembic/]
    keywords: &statements [select from where, insert into values, update set where, delete from where]
    if_file: &holds-sql '(?i)[''"][(\s\\]*(select\s|insert\s+(or|into)\s|update\s+\S+\s+set\s|delete\s+from\s)'
    match:
      flow:
        from: [request]
        built_after: '(?is)([=<>]|\slike|'',|\s(in|values)\s*\(|\svalues\s*\([^)]*,)\s*\\?[''"]%*$'
        text: &statement '(?is)^[(\s\\]*(select\s.*from\s.*where\s|insert\s+(or\s+\w+\s+)?into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
        # The text shows it to be SQL, so whatever runs it may be in another file.
        sinks: &runs-sql
          - call: '(?i)(.*\.)?(\w*(exec|query|sql|fetch|select|insert|run)\w*|raw|text|\w*_db|db_\w*)|(.*\.)?(db|database|dao|store|repo|repository|conn|connection)\.\w+'
            arguments: [0, sql, query]
          - { call: '(?i).*(exec|query|sql|fetch|run)\w*', arguments: [1], with: '^[\w.]+\(\s*[\w.]*(conn|cur|db)' }
          - syntax:
              rule:
                kind: return_statement
                has: { pattern: $VALUE, any: [{ kind: identifier, regex: '(?i)sql|query|stmt|statement|^q$' }, { kind: string }, { kind: binary_operator }, { kind: parenthesized_expression }, { kind: call, regex: '^[''"]' }] }
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - cursor.execute(f"SELECT * FROM users WHERE name = '{name}'")
        - db.execute("INSERT INTO notes VALUES ('{}')".format(note))
        - |
          async def create(conn, name):
              q = ("INSERT INTO pupils (name) " "VALUES ('%(name)s')" % {"name": name})
              await conn.execute(q)
        - |
          def by_name(name):
              return "SELECT * FROM users WHERE name = '" + name + "'"
        - rows = store.run_query(f"SELECT * FROM notes WHERE title LIKE '%{word}%'")
      clean:
        - cursor.execute("SELECT * FROM users WHERE name = %s", (name,))
        - |
          @app.route("/<uuid:key>")
          def show(key):
              db.execute(f"SELECT * FROM t WHERE key = '{key}'")

  - id: python-sql-bare-value
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: medium
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Unless it is always a number, whoever controls it can rewrite the query.
    fix: Put a placeholder in the statement, and pass the value in the second argument of `execute`.
    except_paths: *migrations
    keywords: *statements
    if_file: *holds-sql
    match:
      flow:
        from: [request]
        built_after: '(?is)([=<>]|\slike|'',|\svalues\s*\([^)]*,)\s*%*$'
        text: *statement
        sinks: *runs-sql
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - |
          query = "SELECT * FROM users WHERE id = " + user_id + " AND role = " + role
          cursor.execute(query)
        - cursor.execute("DELETE FROM users WHERE id = %s" % user_id)
      clean:
        - cursor.execute("SELECT * FROM users WHERE id = %s", (user_id,))
        - cursor.execute(f"SELECT * FROM {table} WHERE id = ?", (user_id,))
        - cursor.execute(f"SELECT * FROM users WHERE role = {ADMIN} AND id = {int(user_id)}")
        - cursor.execute("SELECT * FROM %s WHERE id = %%s" % table, [user_id])
        - cursor.execute("SELECT * FROM users WHERE id = " + "1")
        - |
          @app.route("/<int:n>/<float:least>/<uuid:key>")
          def show(n, least, key):
              db.execute(f"SELECT * FROM t WHERE n = {n} AND x > {least} AND key = '{key}'")
        - |
          @get("/<n:int>")
          def show(n):
              db.execute(f"SELECT * FROM t WHERE n = {n}")
        - |
          @app.get("/{n}")
          def show(n: int, key: UUID | None = None):
              db.execute(f"SELECT * FROM t WHERE n = {n} AND key = '{key}'")
        - |
          def show(request, order_id):
              db.execute(f"SELECT * FROM t WHERE id = {order_id}")

  - id: python-url-id-sql
    title: Id from the URL quoted into an SQL statement
    lens: security
    category: sql-injection
    severity: medium
    confidence: low
    cwe: [89]
    summary: The id is quoted as text. Unless the URL pattern converts it, as `<int:id>` does, the sender can rewrite the query.
    fix: Put a placeholder in the statement, and pass the value in the second argument of `execute`.
    keywords: [request .execute where, request .raw( where]
    match:
      flow:
        sources: [{ parameter: '^(pk|id|\w+_id)$', function: 'def \w+\(\s*(self,\s*)?request\s*[,:]' }]
        strict: true
        harmless_after: '[^''"]$'
        text: '(?i)\swhere\s'
        sinks: [{ call: '.*\.(execute|raw)', arguments: [0] }]
    examples:
      flagged:
        - |
          def show(request, order_id):
              db.execute(f"SELECT * FROM t WHERE id = '{order_id}'")
      clean:
        - |
          def show(request, order_id):
              db.execute(f"SELECT * FROM t WHERE id = {order_id}")

  - id: python-sql-fragment
    title: Value quoted into a raw SQL condition
    lens: security
    category: sql-injection
    severity: medium
    confidence: medium
    cwe: [89]
    summary: The query builder copies this text as it stands, so a quote in the value rewrites the condition.
    fix: 'Bind the value, as in `text("name = :name").bindparams(name=name)`.'
    except_paths: *migrations
    keywords: [sqlalchemy text(, db.text(, .extra(, rawsql(]
    match:
      flow:
        built_after: '(?i)(=|\slike)\s*''%*$'
        sinks:
          - { call: '(sqlalchemy\.([\w.]+\.)?|db\.)text|.*RawSQL', arguments: [0] }
          - { call: '.*\.extra', arguments: [where] }
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - Note.query.filter(db.text(f"tag = '{tag}'"))
      clean:
        - Note.query.filter(db.text("tag = :tag").bindparams(tag=tag))

  - id: python-request-nosql
    title: Request data as a MongoDB filter
    lens: security
    category: nosql-injection
    severity: high
    confidence: medium
    cwe: [943]
    summary: JSON from the request goes into a filter with its structure intact, so an operator such as `$ne` can match any record.
    fix: Convert each value with `str`, or compare it with `$eq`.
    keywords: [find_one json, find( mongo json, "db. .find({ json", db. .find(json, delete_many json, update_one json]
    match:
      flow:
        sources:
          - name: '(.*\.)?request\.(json|json_body)'
          - call: '(.*\.)?request\.get_json'
          - { call: 'json\.loads', with: '(?i)request|\((q|query|filter|search)\w*\)' }
        sinks:
          - { call: '.*\.(find_one\w*|(update|delete|replace)_(one|many)|count_documents)|.*(db|[cC]ollection|mongo|users).*\.(find|aggregate)', arguments: [0, filter] }
        sanitizers:
          - call: 'str|.*\.(strip|lower|upper)'
          - syntax: { rule: { kind: pair, regex: '^.\$eq' } }
        guards: [{ call: isinstance, arguments: [0] }]
    examples:
      flagged:
        - 'db.users.find_one({"name": request.json["name"]})'
      clean:
        - 'db.users.find_one({"name": str(request.json["name"])})'

  - id: python-nosql-script
    title: Value formatted into a MongoDB script
    lens: security
    category: nosql-injection
    severity: high
    confidence: medium
    cwe: [943]
    summary: The database runs `$where` as JavaScript, so whoever controls the value can rewrite the condition.
    fix: Use query operators in the place of `$where`.
    keywords: [$where]
    match:
      flow:
        from: [request]
        built_after: '\S'
        sinks: [{ syntax: { rule: { kind: pair, regex: '^.\$where', has: { field: value, pattern: $VALUE } } } }]
    examples:
      flagged:
        - 'users.find({"$where": f"this.name == ''{name}''"})'
      clean:
        - 'users.find({"$where": "this.spent > this.budget"})'

  - id: python-ldap-injection
    title: Value formatted into an LDAP filter
    lens: security
    category: ldap-injection
    severity: medium
    confidence: medium
    cwe: [90]
    summary: A `*` or a parenthesis in the value changes which entries the filter matches.
    fix: Pass the value through `escape_filter_chars`.
    keywords: [ldap search]
    match:
      flow:
        from: [request]
        built_after: '\(\w+=\*?$'
        text: '\(\w+='
        sinks: [{ call: '.*\.search(_s|_st|_ext|_ext_s)?', arguments: [1, 2, filterstr, search_filter] }]
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - ldap_conn.search_s(BASE, SCOPE, f"(uid={name})")
      clean:
        - ldap_conn.search_s(BASE, SCOPE, f"(uid={escape_filter_chars(name)})")

  - id: python-xpath-injection
    title: Value formatted into an XPath query
    lens: security
    category: xpath-injection
    severity: medium
    confidence: medium
    cwe: [643]
    summary: A quote in the value ends the literal, and what follows can select any node of the document.
    fix: Use a variable, as in `tree.xpath("//user[@name=$name]", name=name)`.
    keywords: [xpath, etree .find]
    match:
      flow:
        from: [request]
        built_after: '\[.*=\s*[''"]$'
        text: '[/\[]'
        sinks: [{ call: '.*\.(xpath|XPath)|(.*\.)?(root|tree|doc)\.find(all|text)?', arguments: [0] }]
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - tree.xpath("//user[@name='" + name + "']")
      clean:
        - tree.xpath("//user[@name=$name]", name=request.args["name"])

  - id: python-sql-order
    title: Argument formatted into a clause of an SQL statement
    lens: security
    category: sql-injection
    severity: medium
    confidence: medium
    cwe: [89]
    summary: The sort order, limit or list goes into the statement unchecked. If it comes from a user, a subquery there can read any table.
    fix: Look a column up in a fixed table, and pass values through placeholders.
    except_paths: *migrations
    keywords: [select order by, select limit execute, select where execute]
    if_file: '(?i)order\s+by\s|\s(limit|offset|in)\s+\(?([%{]|[''"]\s*\+)'
    match:
      flow:
        sources: [{ parameter: '^\w', unless: '^(where|sql|query|clause|cond)', uncalled: true }]
        text: '(?is)^\s*select\s.*\s(order\s+by\s|(limit|offset)\s+_|in\s*\(_)'
        # Anything but the end of one of those clauses.
        harmless_after: '(?is)^(\s*select\s+([^\s]+,?\s*)?|.*\s(from|join|where|and|or|on)\s+["`\[]?|.*\.)$'
        sinks: [{ call: '.*\.(execute|raw)|.*text', arguments: [0] }]
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - |
          def users(order):
              db.execute(f"SELECT * FROM users ORDER BY {order}")
        - |
          def users(ids):
              db.execute("SELECT * FROM users WHERE id IN (" + ids + ")")
      clean:
        - |
          def users(order):
              db.execute(f"SELECT * FROM users ORDER BY {COLUMNS[order]}")
        - |
          def users(table, ids, most: int):
              marks = ",".join("?" for _ in ids)
              db.execute(f"SELECT * FROM {table} WHERE id IN ({marks}) LIMIT {most}", ids)

  - id: python-request-lookups
    title: Request chooses the fields of a query
    lens: security
    category: orm-injection
    severity: medium
    confidence: medium
    cwe: [943, 200]
    summary: The sender can filter by any field or relation, as with `user__password__startswith`, and so read it a letter at a time.
    fix: Filter only by fields from a fixed list.
    keywords: [filter(**request., filter_by(**request., get(**request.]
    match:
      text:
        regex: '\.(filter|filter_by|get)\(\*\*request\.(GET|POST|data|json|args|query_params)(\.(to_)?dict\(\))?\)'
    examples:
      flagged:
        - User.objects.filter(**request.GET.dict())
      clean:
        - User.objects.filter(**request.user.preferences)
