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
              - inside: { has: { regex: ^(Verify(PeerCertificate|Connection)|ClientAuth) } }
              - inside: { stopBy: end, kind: if_statement }
              # A file that examines the certificate itself.
              - inside: { stopBy: end, kind: source_file, regex: '\.PeerCertificates\b' }
    examples:
      flagged: ["var c = &tls.Config{InsecureSkipVerify: true}"]
      clean:
        - "var c = &tls.Config{InsecureSkipVerify: options.Insecure}"
        - "var c = &tls.Config{InsecureSkipVerify: true, VerifyConnection: checkPin}"
        - "var c = &tls.Config{InsecureSkipVerify: true}; func f() { checkPin(state.PeerCertificates) }"
        - "func f() { if insecure { c = &tls.Config{InsecureSkipVerify: true} } }"

  - id: go-ssh-host-unverified
    title: SSH host key not checked
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [322]
    summary: The client accepts any host key, so anyone on the network path can pose as the server.
    fix: Use `knownhosts.New` or `ssh.FixedHostKey`.
    keywords: [insecureignorehostkey]
    match:
      syntax:
        rule:
          kind: call_expression
          regex: '^ssh\.InsecureIgnoreHostKey\(\)$'
          not: { inside: { stopBy: end, kind: if_statement } }
    examples:
      flagged:
        - 'var c = ssh.ClientConfig{HostKeyCallback: ssh.InsecureIgnoreHostKey()}'
      clean:
        - func f() { if insecure { c.HostKeyCallback = ssh.InsecureIgnoreHostKey() } }

  - id: go-weak-cipher
    title: Broken cipher or ECB mode
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [327]
    summary: DES and RC4 are broken, so what they encrypt can be recovered.
    fix: Use AES with `cipher.NewGCM`, and a fresh nonce for each message.
    keywords: [des.newcipher, rc4.newcipher]
    match:
      syntax:
        rule: { kind: selector_expression, regex: '^(des|rc4)\.NewCipher$' }
    examples:
      flagged:
        - func f() { block, err := des.NewCipher(key) }
      clean:
        - func f() { block, err := aes.NewCipher(key) }

  - id: go-short-rsa-key
    title: RSA key under 2048 bits
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [326]
    summary: A key this short is within reach of factoring.
    fix: Generate at least 2048 bits.
    keywords: [rsa.generatekey]
    match:
      syntax:
        rule: { kind: call_expression, regex: '^rsa\.GenerateKey\([^,]+,\s*(512|768|1024)\)$' }
    examples:
      flagged:
        - func f() { rsa.GenerateKey(rand.Reader, 1024) }
      clean:
        - func f() { rsa.GenerateKey(rand.Reader, 3072) }

  - id: go-password-digest
    title: Password hashed with a fast digest
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: medium
    cwe: [916]
    summary: A general-purpose digest can be tried billions of times a second, so stolen hashes give up their passwords.
    fix: Use `bcrypt` or `argon2.IDKey`.
    keywords: [".sum passw"]
    match:
      syntax:
        rule: { kind: call_expression, regex: '^(md5|sha1|sha256|sha512)\.Sum\d*\(\[\]byte\([^()]*(?i:passw(or)?d)\b[^()]*\)\)$' }
    examples:
      flagged:
        - func f() { sum := md5.Sum([]byte(user.Password)) }
      clean:
        - func f() { sum := sha256.Sum256([]byte(passwordFile)) }

  - id: go-predictable-secret
    title: Secret drawn from a predictable generator
    lens: security
    category: weak-randomness
    severity: medium
    confidence: medium
    cwe: [338]
    summary: The generator is not cryptographic, so its next values can be worked out from its seed or earlier ones.
    fix: Use `crypto/rand`.
    keywords: ["math/rand"]
    match:
      syntax:
        rule:
          kind: call_expression
          has: { field: function, regex: '^rand\.(Int[nN]|Int(31|63)n?|Uint(32|64))$' }
          inside:
            stopBy: end
            any: [{ kind: function_declaration }, { kind: method_declaration }]
            has: { field: name, regex: '^(?i)(new|gen|generate|create|make|random)\w*(token|password|secret|otp|sessionid|apikey|resetcode)$' }
    examples:
      flagged:
        - |
          import "math/rand"
          func newToken() byte { return letters[rand.Intn(len(letters))] }
      clean:
        - |
          import "math/rand"
          func jitter() int { return rand.Intn(100) }

  - id: go-jwt-unverified
    title: Token accepted without its signature
    lens: security
    category: unverified-token
    severity: medium
    confidence: medium
    cwe: [347]
    summary: The signature is not checked, so anyone can write a token with the claims they like.
    fix: Use `jwt.Parse` with a key and `jwt.WithValidMethods`.
    keywords: [parseunverified, unsafeallownonesignaturetype]
    match:
      text:
        regex: '\.ParseUnverified\(|return jwt\.UnsafeAllowNoneSignatureType'
        unless: '^\s*//'
        unless_file: 'jwt\.Parse(WithClaims)?\(|\.Verify\('
    examples:
      flagged:
        - token, _, err := jwt.NewParser().ParseUnverified(raw, claims)
      clean:
        - token, err := jwt.Parse(raw, keyFor)

  - id: go-literal-key
    title: Signing or encryption key in the source
    lens: security
    category: hard-coded-secret
    severity: high
    confidence: medium
    cwe: [321]
    summary: The key is a literal, so every reader of the repository can forge or decrypt what it protects.
    fix: Read the key from the environment or a secret store, and replace this one.
    keywords: [signedstring, aes.newcipher, newcookiestore, cookie.newstore]
    match:
      flow:
        sources: [{ syntax: { rule: { regex: '^\[\]byte\("[^"]+"\)$', any: [{ kind: type_conversion_expression }, { kind: call_expression }] } } }]
        sinks: [{ call: '.*\.SignedString|aes\.NewCipher|sessions\.NewCookieStore|cookie\.NewStore', arguments: [0] }]
    examples:
      flagged:
        - |
          var key = []byte("changeme")
          func f() { token.SignedString(key) }
      clean:
        - func f() { token.SignedString([]byte(os.Getenv("KEY"))) }

  - id: go-session-cookie
    title: Session cookie left unprotected
    lens: security
    category: insecure-cookie
    severity: low
    confidence: medium
    cwe: [614, 1004]
    summary: The cookie is sent over plain HTTP or can be read by scripts, so it is easier to steal.
    fix: Set `Secure` and `HttpOnly`.
    keywords: ["http.cookie{", ".setcookie("]
    match:
      syntax:
        rule:
          any:
            - kind: composite_literal
              regex: '(?s)^http\.Cookie\{.*Name:\s*"(?i:[\w-]*(session|auth|jwt|access)[\w-]*|token|sid)"'
              not: { regex: 'HttpOnly:\s*[^f\s]|MaxAge:\s*-|Value:\s*""' }
              inside: { stopBy: end, kind: argument_list }
            - kind: call_expression
              regex: '(?s)^(c|ctx)\.SetCookie\("(?i:[\w-]*(session|auth|jwt|access)[\w-]*|token|sid)",\s*[^"\s].*,\s*false\)$'
    examples:
      flagged:
        - 'func f() { http.SetCookie(w, &http.Cookie{Name: "session", Value: id}) }'
        - func f() { c.SetCookie("token", token, 3600, "/", "", false, false) }
      clean:
        - 'func f() { http.SetCookie(w, &http.Cookie{Name: "session", Value: id, Secure: true, HttpOnly: true}) }'

  - id: go-cors-reflected
    title: Any origin may send credentials
    lens: security
    category: permissive-cors
    severity: medium
    confidence: high
    cwe: [942]
    summary: Every site may call this one with the visitor's cookies and read the answer.
    fix: Answer only the origins on a list.
    keywords: [access-control-allow-origin access-control-allow-credentials]
    match:
      flow:
        from: [request]
        trust_checks: true
        sinks: [{ call: '.*\.(Set|Add|Header)', arguments: [1], with: '"Access-Control-Allow-Origin"', syntax: { rule: { not: { inside: { stopBy: end, kind: if_statement } } } } }]
    examples:
      flagged:
        - |
          func f() {
            w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
            w.Header().Set("Access-Control-Allow-Credentials", "true")
          }
      clean:
        - func f() { w.Header().Set("Access-Control-Allow-Origin", site); w.Header().Set("Access-Control-Allow-Credentials", "true") }

  - id: go-refusal-falls-through
    title: Handler goes on after refusing the request
    lens: correctness
    category: logic-error
    severity: medium
    confidence: high
    cwe: [698]
    summary: '`http.Error` only writes the answer. With no `return`, the rest of the handler runs for the request that it refused.'
    fix: Add `return` after the call.
    keywords: [http.error(]
    match:
      syntax:
        rule:
          kind: if_statement
          regex: '\bhttp\.Error\([^\n]*\)\s*\}$'
          not: { has: { field: alternative, regex: . } }
          precedes: { regex: '^\w', not: { regex: '^return\b' } }
    examples:
      flagged:
        - |
          func f() {
            if !admin { http.Error(w, "no", 403) }
            deleteAll()
          }
      clean:
        - |
          func f() {
            if !admin { http.Error(w, "no", 403); return }
            deleteAll()
          }
        - |
          func f() {
            if err != nil { http.Error(w, "no", 500) }
          }

  - id: go-commit-unchecked
    title: Result of a commit dropped
    lens: correctness
    category: swallowed-error
    severity: low
    confidence: medium
    cwe: [252]
    summary: A commit can fail, and the caller then goes on as if the data had been stored.
    fix: Return or handle the error of `Commit`.
    keywords: ["tx.commit() database/sql", tx.commit() sqlx]
    match:
      syntax:
        rule: { kind: expression_statement, regex: '^tx\.Commit\(\)$' }
    examples:
      flagged:
        - |
          import "database/sql"
          func f() error { tx.Commit(); return nil }
      clean:
        - |
          import "database/sql"
          func f() error { return tx.Commit() }
