rules:
  - id: ruby-sql-injection
    title: Request parameter interpolated into SQL
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Active Record takes a string as raw SQL, so the sender of the parameter can rewrite the query.
    fix: 'Pass the value apart from the text, as in `where(name: value)` or `where("name = ?", value)`.'
    keywords: ["#{params["]
    match:
      syntax:
        utils: &request-data
          interpolates-params:
            has: { kind: interpolation, regex: '^#\{params(\[[^\]]+\])+\}$' }
        rule:
          kind: call
          all:
            - has: { field: method, regex: ^(where|having|order|group|joins|find_by_sql|execute|exec_query|select_all)$ }
            - has: { field: arguments, has: { kind: string, nthChild: 1, matches: interpolates-params } }
    examples:
      flagged: ['User.where("name = ''#{params[:name]}''")']
      clean: ['User.where("name LIKE ?", "%#{params[:name]}%")', 'User.where("id = #{params[:id].to_i}")']

  - id: ruby-request-executed
    title: Request parameter run as code or as a command
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [78, 95]
    summary: A request parameter goes straight to `eval` or a shell, which lets the sender run code on the server.
    fix: Give `system` the program and each argument separately, and replace `eval` with a fixed table of actions.
    keywords: ["params["]
    match:
      syntax:
        utils: *request-data
        rule:
          any:
            - { kind: subshell, matches: interpolates-params }
            - kind: call
              regex: '^(Kernel\.)?(eval|system|exec|spawn)[ (]'
              has:
                field: arguments
                has:
                  nthChild: 1
                  any: [{ kind: element_reference, regex: '^params\[' }, { kind: string, matches: interpolates-params }]
    examples:
      flagged: ["eval(params[:formula])", 'system("ping #{params[:host]}")', "out = `cat #{params[:file]}`"]
      clean: ['system("ping", "--", params[:host])', 'system("ping #{Shellwords.escape(params[:host])}")']
