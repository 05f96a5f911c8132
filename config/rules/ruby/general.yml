rules:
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
        utils:
          interpolates-params:
            has: { kind: interpolation, regex: '^#\{params(\[[^\]]+\])+\}$' }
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
