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

  - id: rust-openssl-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The client accepts any certificate or host name, so anyone on the network path can pose as the server.
    fix: Leave the mode at `SslVerifyMode::PEER`. Trust a private authority with `set_ca_file`.
    keywords: ["sslconnector sslverifymode::none"]
    match:
      syntax:
        rule:
          kind: call_expression
          regex: '^\w+\.set_verify\([\w:]*SslVerifyMode::NONE\)$'
          not: { inside: { stopBy: end, any: [{ kind: if_expression }, { kind: match_arm }] } }
    examples:
      flagged:
        - fn f() { let mut b = SslConnector::builder(m)?; b.set_verify(SslVerifyMode::NONE); }
      clean:
        - fn f() { let mut b = SslConnector::builder(m)?; if insecure { b.set_verify(SslVerifyMode::NONE); } }

  - id: rust-jwt-unverified
    title: Token accepted without its signature
    lens: security
    category: unverified-token
    severity: medium
    confidence: medium
    cwe: [347]
    summary: The signature is not checked, so anyone can write a token with the claims they like.
    fix: Decode the token with its key and the default `Validation`.
    keywords: [insecure_disable_signature_validation, insecure_decode]
    match:
      syntax:
        rule: { kind: call_expression, regex: '^[\w.:]*(insecure_disable_signature_validation|insecure_decode)(::<\w+>)?\([^()]*\)$' }
    examples:
      flagged:
        - fn f() { validation.insecure_disable_signature_validation(); }
      clean:
        - fn f() { decode::<Claims>(token, &key, &validation); }

  - id: rust-literal-key
    title: Signing or encryption key in the source
    lens: security
    category: hard-coded-secret
    severity: high
    confidence: medium
    cwe: [321]
    summary: The key is a literal, so every reader of the repository can forge or decrypt what it protects.
    fix: Read the key from the environment or a secret store, and replace this one.
    keywords: ["encodingkey::from_secret"]
    match:
      syntax:
        rule: { kind: call_expression, regex: '^[\w:]*EncodingKey::from_secret\(b?"[^"]+"(\.as_(ref|bytes)\(\))?\)$' }
    examples:
      flagged:
        - fn f() { EncodingKey::from_secret("changeme".as_ref()); }
      clean:
        - fn f() { EncodingKey::from_secret(config.key.as_ref()); }

  - id: rust-password-digest
    title: Password hashed with a fast digest
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: medium
    cwe: [916]
    summary: A general-purpose digest can be tried billions of times a second, so stolen hashes give up their passwords.
    fix: Use the `argon2` or `bcrypt` crate.
    keywords: [digest( passw, "md5::compute passw"]
    match:
      syntax:
        rule: { kind: call_expression, regex: '^[\w:]*((Md5|Sha1|Sha256|Sha512)::digest|md5::compute)\(&?[\w.]*password(\.as_bytes\(\))?\)$' }
    examples:
      flagged:
        - fn f() { Sha256::digest(form.password.as_bytes()); }
      clean:
        - fn f() { Sha256::digest(password_file); }

  - id: rust-cors-any-origin
    title: Any origin may send credentials
    lens: security
    category: permissive-cors
    severity: medium
    confidence: high
    cwe: [942]
    summary: Every site may call this one with the visitor's cookies and read the answer.
    fix: Name the allowed origins.
    keywords: [very_permissive, "cors::permissive"]
    match:
      syntax:
        rule:
          kind: call_expression
          regex: '^[\w:]*(CorsLayer::very_permissive|Cors::permissive)\(\)$'
          not: { inside: { stopBy: end, any: [{ kind: if_expression }, { kind: match_arm }] } }
    examples:
      flagged:
        - fn f() { app.layer(CorsLayer::very_permissive()); }
      clean:
        - fn f() { if dev { app.layer(CorsLayer::very_permissive()); } }
