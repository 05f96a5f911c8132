rules:
  - id: rust-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The client always accepts an invalid certificate or host name, so anyone on the network path can pose as the server.
    fix: Remove the call. Trust a private authority with `add_root_certificate`.
    keywords: [danger_accept_invalid_]
    match:
      syntax:
        rule:
          kind: field_identifier
          regex: ^danger_accept_invalid_(certs|hostnames)$
          inside: { precedes: { kind: arguments, regex: '^\(true\)$' } }
          not: { inside: { stopBy: end, any: [{ kind: if_expression }, { kind: match_arm }] } }
    examples:
      flagged: ["fn f() { Client::builder().danger_accept_invalid_certs(true).build(); }"]
      clean:
        - "fn f() { Client::builder().danger_accept_invalid_certs(options.insecure); }"
        - "fn f() { if insecure { builder.danger_accept_invalid_certs(true); } }"
