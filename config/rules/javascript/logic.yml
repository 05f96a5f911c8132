rules:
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

  - id: js-impossible-typeof
    title: typeof compared with a name that it never gives
    lens: correctness
    category: logic-error
    severity: low
    confidence: high
    cwe: [570]
    summary: '`typeof` gives one of eight lowercase strings, so this comparison always has the same answer.'
    fix: Correct the name, and quote it. Test for an array with `Array.isArray`.
    keywords: [typeof =]
    match:
      text:
        regex: '\btypeof [\w.$]+ [!=]==? (undefined\b|null\b|[''"](array|null|int|integer|float|bool|String|Object|Function|Number|Array)[''"])'
        unless: '^\s*(//|/?\*)'
    examples:
      flagged: ['if (typeof items === "array") run()', "if (typeof name !== undefined) run()"]
      clean: ['if (typeof name !== "undefined") run()']

  - id: js-unawaited-password-check
    title: Password check that is not awaited
    lens: security
    category: authentication
    severity: high
    confidence: high
    cwe: [287]
    summary: The call returns a promise, which is always truthy, so every password is accepted.
    fix: Put `await` before the call.
    keywords: [bcrypt.compare(, argon2.verify(]
    match:
      syntax:
        utils:
          check: { any: [{ pattern: "bcrypt.compare($A, $B)" }, { pattern: "argon2.verify($A, $B)" }] }
        rule:
          matches: check
          any:
            - inside: { stopBy: { not: { any: [{ kind: parenthesized_expression }, { kind: unary_expression }, { kind: binary_expression }] } }, kind: if_statement }
            - inside:
                kind: variable_declarator
                all:
                  - has: { field: name, pattern: $RESULT }
                  - inside: { precedes: { kind: if_statement, has: { field: condition, has: { any: [{ pattern: $RESULT }, { pattern: "!$RESULT" }] } } } }
    examples:
      flagged: ["if (!bcrypt.compare(given, hash)) deny()", "const ok = bcrypt.compare(given, hash); if (!ok) deny()"]
      clean: ["if (!(await bcrypt.compare(given, hash))) deny()"]

  - id: js-refusal-without-return
    title: Handler goes on after refusing the request
    lens: security
    category: authorization
    severity: medium
    confidence: high
    cwe: [698]
    summary: Sending a 401 or 403 does not end the function, so the code that the check should protect still runs.
    fix: Return after sending the response.
    keywords: [status(401, status(403]
    match:
      syntax:
        utils:
          refusal: { kind: expression_statement, regex: '^res\s*\.(sendS|s)tatus\(40[13]\)(;?$|\s*\.(send|json|end))', not: { regex: '^res\.status\(\d+\);?$' } }
        rule:
          kind: if_statement
          not: { has: { field: alternative, kind: else_clause } }
          has: { field: consequence, any: [{ matches: refusal }, { kind: statement_block, has: { matches: refusal, nthChild: { position: 1, reverse: true } } }] }
          precedes: { stopBy: end, not: { any: [{ kind: comment }, { regex: '^(\}|return;?)$' }] } }
    examples:
      flagged: ["function admin(req, res, next) { if (!req.user) { res.status(401).end() } next() }"]
      clean:
        - function admin(req, res, next) { if (!req.user) { res.status(401).end(); return } next() }
        - function admin(req, res) { if (!req.user) { res.sendStatus(401) } }

  - id: js-finally-return
    title: Return in a finally block
    lens: correctness
    category: swallowed-error
    severity: low
    confidence: high
    cwe: [584]
    summary: The return discards any exception from the `try` block, and any value that it returned.
    fix: Move the return after the `finally` block.
    keywords: [finally return]
    match:
      syntax:
        rule: { kind: return_statement, inside: { inside: { kind: finally_clause } } }
    examples:
      flagged: ["function f() { try { save() } finally { return true } }"]
      clean: ["function f() { try { return save() } finally { close() } }"]
