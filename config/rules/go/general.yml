rules:
  - id: go-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The client accepts any certificate and checks none itself, so anyone on the network path can pose as the server.
    fix: Remove `InsecureSkipVerify`. Trust a private authority through `RootCAs`.
    keywords: [insecureskipverify]
    match:
      syntax:
        rule:
          kind: keyed_element
          regex: '^InsecureSkipVerify\s*:\s*true$'
          not:
            any:
              - inside: { has: { regex: ^Verify(PeerCertificate|Connection) } }
              - inside: { stopBy: end, kind: if_statement }
    examples:
      flagged: ["var c = &tls.Config{InsecureSkipVerify: true}"]
      clean:
        - "var c = &tls.Config{InsecureSkipVerify: options.Insecure}"
        - "var c = &tls.Config{InsecureSkipVerify: true, VerifyConnection: checkPin}"
        - "func f() { if insecure { c = &tls.Config{InsecureSkipVerify: true} } }"
