# Also for TypeScript and TSX.
rules:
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
