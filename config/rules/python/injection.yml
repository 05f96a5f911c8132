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
    keywords: [execute, .raw(, read_sql, sqlalchemy text]
    match:
      flow:
        from: [request]
        sinks: &sql-sinks
          - call: '.*\.(execute(many|script)?|exec_driver_sql|raw|read_sql(_query)?)|sqlalchemy\.(sql\.)?text'
            arguments: [0, sql, query]
        sanitizers: &sql-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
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
      clean:
        - db.execute("SELECT * FROM users WHERE id = %s", (request.args["id"],))
        - db.execute(f"SELECT * FROM users LIMIT {int(request.args['n'])}")

  - id: python-sql-injection
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Put a placeholder in the statement, and pass the value in the second argument of `execute`.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      flow:
        built_after: '(?i)([=<>]|\slike|values\s*\(|'',)\s*[\\''"%]*$'
        text: '(?is)^[(\s]*(select\s.*from\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
        sinks: *sql-sinks
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - cursor.execute(f"SELECT * FROM users WHERE name = '{name}'")
        - |
          query = "SELECT * FROM users WHERE id = " + user_id + " AND role = " + role
          cursor.execute(query)
        - cursor.execute("DELETE FROM users WHERE id = %s" % user_id)
        - db.execute("INSERT INTO notes VALUES ('{}')".format(note))
      clean:
        - cursor.execute("SELECT * FROM users WHERE id = %s", (user_id,))
        - cursor.execute(f"SELECT * FROM {table} WHERE id = ?", (user_id,))
        - cursor.execute(f"SELECT * FROM users WHERE role = {ADMIN} AND id = {int(user_id)}")
        - cursor.execute("SELECT * FROM %s WHERE id = %%s" % table, [user_id])
        - cursor.execute("SELECT * FROM users WHERE id = " + "1")

  - id: python-request-command
    title: Request data in a shell command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request becomes part of a command that a shell runs, so the sender can run commands on the server.
    fix: Pass a list of arguments to `subprocess.run` without `shell=True`, or wrap each value in `shlex.quote`.
    keywords: [os system, popen, shell true, subprocess get output]
    match:
      flow:
        from: [request]
        sinks: &shell-sinks
          - { call: 'os\.(system|popen)|subprocess\.get(status)?output', arguments: [0, cmd, command] }
          - call: 'subprocess\.(run|call|check_call|check_output|Popen)'
            arguments: [0, args]
            with: 'shell\s*=\s*True'
        sanitizers: &shell-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
          - { name: 'sys\.executable|.*pid' }
          - { call: '.*pid' }
    examples:
      flagged:
        - |
          import subprocess as sp
          host = request.args.get("host")
          sp.run(f"ping {host}", shell=True)
      clean:
        - os.system("ping " + shlex.quote(request.args["host"]))

  - id: python-shell-injection
    title: Variable formatted into a shell command
    lens: security
    category: command-injection
    severity: medium
    confidence: medium
    cwe: [78]
    summary: A shell runs a command that is built from an unquoted variable. A space in it breaks the command, and a `;` starts another.
    fix: Pass a list of arguments to `subprocess.run` without `shell=True`, or wrap each value in `shlex.quote`.
    keywords: [os system, popen, shell true, subprocess get output]
    match:
      flow:
        built_after: '\S'
        sinks: *shell-sinks
        sanitizers: *shell-sanitizers
    examples:
      flagged:
        - os.system("ping -c 1 " + host)
        - subprocess.run(f"tar xf {archive}", shell=True)
        - os.popen("grep %s %s" % (word, path))
        - subprocess.call("rm {path}".format(path=path), shell=True)
      clean:
        - os.system("make " + "clean")
        - os.system("hg update -C %d" % revision)
        - os.popen(compiler + " --version")
        - subprocess.run(["tar", "xf", f"{name}.tar"])
        - subprocess.run(f"{TAR} xf {shlex.quote(archive)}", shell=True)
