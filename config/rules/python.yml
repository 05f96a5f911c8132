rules:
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
      syntax:
        utils:
          safe:
            any:
              - kind: integer
              - { kind: string, not: { has: { kind: interpolation } } }
              - regex: '^([A-Za-z_.]+\.)?[A-Z][A-Z0-9_]+$|^(str\()?(int|float|len)\(|(?i:quote|escape|placeholder)'
        rule:
          any:
            - kind: string
              has:
                kind: interpolation
                follows: { regex: &value-next '(?i)([=<>]|\slike|values\s*\(|'',)\s*[\\''"%]*$' }
                not: { has: { field: expression, matches: safe } }
            - kind: binary_operator
              all:
                - has: { field: operator, regex: '^\+$' }
                - has: { field: left, regex: *value-next }
                - not: { has: { field: right, matches: safe } }
            - kind: binary_operator
              all:
                - has: { field: operator, regex: '^%$' }
                - has: { field: left, regex: '(?i)([a-z_]\s*[=<>]|\slike)\s*[\\''"]*(%%)?%(\([a-z_]+\))?s|''%s''' }
                - not: { has: { field: right, matches: safe } }
            - kind: call
              all:
                - has: { field: function, regex: '(?is)(([a-z_]\s*[=<>]|\slike)\s*[\\''"%]*|[(,]\s*'')\{.*[''")]\.format$' }
                - has: { field: arguments, has: { pattern: $_, not: { matches: safe } } }
          regex: '(?is)^[(\s]*[fr]*[''"]+\s*(select\s.*\sfrom\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
    examples:
      flagged:
        - cursor.execute(f"SELECT * FROM users WHERE name = '{name}'")
        - query = "SELECT * FROM users WHERE id = " + user_id + " AND role = " + role
        - cursor.execute("DELETE FROM users WHERE id = %s" % user_id)
        - db.execute("INSERT INTO notes VALUES ('{}')".format(note))
      clean:
        - cursor.execute("SELECT * FROM users WHERE id = %s", (user_id,))
        - cursor.execute(f"SELECT * FROM {table} WHERE id = ?", (user_id,))
        - cursor.execute(f"SELECT * FROM users WHERE role = {ADMIN} AND id = {int(user_id)}")
        - cursor.execute("SELECT * FROM %s WHERE id = %%s" % table, [user_id])
        - cursor.execute("SELECT * FROM users WHERE id = " + "1")

  - id: python-shell-injection
    title: Variable formatted into a shell command
    lens: security
    category: command-injection
    severity: medium
    confidence: medium
    cwe: [78]
    summary: A shell runs a command that is built from an unquoted variable. A space in it breaks the command, and a `;` starts another.
    fix: Pass a list of arguments to `subprocess.run` without `shell=True`, or wrap each value in `shlex.quote`.
    keywords: [os.system, os.popen, shell= true, subprocess.get output]
    match:
      syntax:
        utils:
          variable:
            any: [{ kind: identifier }, { kind: attribute }, { kind: subscript }, { kind: call }]
            not: { regex: '^([A-Za-z_.]+\.)?[A-Z_][A-Z0-9_]+$|^sys\.executable$|^(str\()?(int|len)\(|quote|escape|shlex|pid(\(\))?$' }
          built:
            any:
              - kind: string
                has: { kind: interpolation, has: { field: expression, matches: variable } }
              - kind: binary_operator
                not: { regex: '^[''"]([^%''"]*%d)+[^%''"]*[''"]\s*%' }
                has:
                  matches: variable
                  # A variable that comes first is the command itself.
                  follows: { regex: "^[+%(,]$" }
                  stopBy: { not: { any: [{ kind: binary_operator }, { kind: tuple }, { kind: parenthesized_expression }] } }
              - kind: call
                all:
                  - has: { field: function, regex: '[''"]\.format$' }
                  - has: { field: arguments, has: { any: [{ matches: variable }, { has: { field: value, matches: variable } }] } }
        rule:
          kind: call
          any:
            - has: { field: function, regex: '^(os\.(system|popen)|subprocess\.get(status)?output)$' }
            - all:
                - has: { field: function, regex: '^(subprocess\.)?(run|call|check_call|check_output|Popen)$' }
                - has: { field: arguments, has: { kind: keyword_argument, regex: '^shell\s*=\s*True$' } }
          has: { field: arguments, has: { matches: built, nthChild: 1 } }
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

  - id: python-request-executed
    title: Request data run as code
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [94, 502]
    summary: Data from the HTTP request is evaluated, unpickled or compiled as a template, which lets the sender run code on the server.
    fix: Parse the data with `json.loads` or `ast.literal_eval`, and pass it to a fixed template as a variable.
    keywords: [request. eval(, request. exec(, request. pickle.load, request. render_template_string]
    match:
      syntax:
        rule:
          kind: call
          all:
            - has: { field: function, regex: '^(eval|exec|c?[pP]ickle\.loads?|(flask\.)?render_template_string)$' }
            - has:
                field: arguments
                has:
                  nthChild: 1
                  any:
                    - &request { kind: attribute, regex: '^(self\.|flask\.)?request\.(args|form|values|data|json|cookies|headers|files|body|get_json|get_data|GET|POST|COOKIES|FILES)$' }
                    - has: { stopBy: end, all: [*request] }
    examples:
      flagged:
        - eval(request.args["formula"])
        - pickle.loads(base64.b64decode(request.cookies.get("cart")))
        - pickle.loads(request.data)
        - render_template_string(f"Hello {request.args['name']}")
      clean:
        - ast.literal_eval(request.args["formula"])
        - render_template_string("Hello {{ name }}", name=request.args["name"])

  - id: python-unsafe-yaml
    title: YAML loaded with a loader that runs code
    lens: security
    category: unsafe-deserialization
    severity: medium
    confidence: medium
    cwe: [502]
    summary: This loader builds any Python object that the document names, so the document's author can run code.
    fix: Use `yaml.safe_load`.
    keywords: [yaml.load, yaml.unsafe_load]
    match:
      syntax:
        rule:
          kind: call
          any:
            - has: { field: function, regex: '^yaml\.unsafe_load(_all)?$' }
            - all:
                - has: { field: function, regex: '^yaml\.load(_all)?$' }
                - has: { field: arguments, has: { regex: '^(Loader\s*=\s*)?yaml\.C?(Unsafe)?Loader$' } }
    examples:
      flagged: ["yaml.load(body, Loader=yaml.Loader)", yaml.unsafe_load(body)]
      clean: [yaml.safe_load(body), "yaml.load(body, Loader=yaml.SafeLoader)"]

  - id: python-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The request accepts any certificate, so anyone on the network path can read and alter it.
    fix: Remove `verify=False`. For a private authority, give `verify` the path of its certificate.
    keywords: [verify= false]
    match:
      syntax:
        rule:
          kind: call
          all:
            - has: { field: function, regex: '^(requests|httpx)\.|[sS]ession\.(get|post|put|patch|delete|head|request)$' }
            - has: { field: arguments, has: { kind: keyword_argument, regex: '^verify\s*=\s*False$' } }
    examples:
      flagged: ["requests.get(url, verify=False)", "self.session.post(url, json=body, verify=False)"]
      clean: ["requests.get(url, verify=bundle)", "archive.open(path, verify=False)"]

  - id: python-assert-tuple
    title: Assertion that can never fail
    lens: correctness
    category: logic-error
    severity: low
    confidence: high
    cwe: [571]
    summary: The parentheses make a tuple of the condition and its message, and a tuple with items is always true.
    fix: Write `assert condition, message` without parentheses around the pair.
    in_tests: true
    keywords: [assert]
    match:
      syntax:
        rule:
          kind: assert_statement
          has: { kind: tuple, nthChild: 1, regex: "," }
    examples:
      flagged: ['assert (total > 0, "empty order")']
      clean: ['assert (total > 0), "empty order"', "assert (a, b) == pair", "assert ok, (a, b)"]
