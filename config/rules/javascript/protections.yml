rules:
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

  - id: js-jwt-unverified
    title: Token from the request read without verification
    lens: security
    category: authentication
    severity: medium
    confidence: medium
    cwe: [347]
    summary: '`decode` does not check the signature, and nothing in this file does, so the sender can claim any identity.'
    fix: Use `jwt.verify` with the key and a list of algorithms.
    keywords: [jwt decode, jsonwebtoken decode]
    match:
      flow:
        from: [request]
        sinks:
          - call: 'jsonwebtoken\.decode|jwt-decode(\.jwtDecode)?|jose\.decodeJwt'
            arguments: [0]
            syntax: { rule: { kind: call_expression, not: { inside: { stopBy: end, kind: program, regex: '[vV]erify\w*\(' } } } }
    examples:
      flagged: ['const jwt = require("jsonwebtoken"); req.user = jwt.decode(req.headers.authorization.split(" ")[1])']
      clean: ['const jwt = require("jsonwebtoken"); const { header } = jwt.decode(req.body.token); jwt.verify(req.body.token, keys[header.kid])']

  - id: js-jwt-none
    title: Unsigned tokens accepted
    lens: security
    category: authentication
    severity: high
    confidence: high
    cwe: [347]
    summary: The algorithm `none` needs no key, so anyone can make a token that passes.
    fix: List only the algorithm that you sign with.
    keywords: [algorithms none]
    match:
      syntax:
        rule: { kind: pair, regex: '^algorithms:\s*\[[^\]]*[''"]none[''"]' }
    examples:
      flagged: ['jwt.verify(token, key, { algorithms: ["HS256", "none"] })']
      clean: ['jwt.verify(token, key, { algorithms: ["HS256"], audience: "none" })']

  - id: js-signing-key-literal
    title: Tokens or sessions signed with a key in the source
    lens: security
    category: hard-coded-secret
    severity: high
    confidence: high
    cwe: [321]
    summary: Whoever can read or guess this key can forge any user's token or session.
    fix: Read the key from the environment, and refuse to start without it.
    keywords: [jwt sign, jwt verify, session secret, cookiesession keys, secretorkey]
    match:
      syntax:
        utils:
          literal:
            any:
              - &text { kind: string, regex: '...' }
              - { kind: binary_expression, regex: '^process\.env', has: { field: right, all: [*text] } }
        rule:
          any:
            - kind: call_expression
              all:
                - has: { field: function, regex: '^(jwt|jsonwebtoken|JWT)\.(sign|verify)$' }
                - has:
                    field: arguments
                    has:
                      nthChild: 2
                      any:
                        - matches: literal
                        - kind: identifier
                          pattern: $KEY
                          inside:
                            stopBy: end
                            kind: program
                            has: { kind: lexical_declaration, regex: ^const, has: { all: [{ has: { field: name, pattern: $KEY } }, { has: { field: value, matches: literal } }] } }
            - kind: pair
              all:
                - has: { field: key, regex: ^(secret|secretOrKey|keys)$ }
                - has: { field: value, any: [{ matches: literal }, { kind: array, has: { matches: literal } }] }
              inside: { inside: { kind: arguments, inside: { regex: '^(new )?(?i:\w*(session|jwt|jwtStrategy)|JwtModule\.register)\(' } } }
    examples:
      flagged:
        - jwt.sign(claims, "change me")
        - const KEY = process.env.KEY || "dev"; jwt.verify(token, KEY)
        - 'app.use(session({ secret: "change me" }))'
      clean: ["const KEY = process.env.KEY; jwt.sign(claims, KEY)", "app.use(session({ secret: config.secret }))"]

  - id: js-password-fast-hash
    title: Password hashed with a fast hash
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: high
    cwe: [916]
    summary: If the hashes leak, billions of guesses a second can be tried against them.
    fix: Use `crypto.scrypt`, Argon2 or bcrypt.
    keywords: [createhash pass, md5 pass, sha1 pass, cryptojs pass]
    match:
      syntax:
        rule:
          kind: call_expression
          all:
            - has: { field: function, regex: '(?i)createHash\([^)]*\)\s*\.update$|^(md5|sha1|CryptoJS\.(md5|sha\d+))$' }
            - has: { field: arguments, regex: '(?i)^\((\w*salt \+ )?[\w.]*passw(or)?d( \+ \w*salt)?[,)]' }
    examples:
      flagged: ['crypto.createHash("sha256").update(req.body.password).digest("hex")']
      clean: ['crypto.createHash("sha256").update(passwordResetToken).digest("hex")']

  - id: js-weak-cipher
    title: Broken cipher or fixed IV
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [327, 329]
    summary: DES and RC4 are broken. ECB, a fixed IV and `createCipher` encrypt equal data alike, which reveals it.
    fix: Use `createCipheriv` with `aes-256-gcm` and a fresh random IV.
    keywords: [createcipher, cryptojs]
    match:
      syntax:
        rule:
          kind: call_expression
          regex: '^(crypto\.)?createCipher(\(|iv\(\s*[''"](?i:des|rc[24]|bf|[\w-]+-ecb)|iv\([^,]+,[^,]+,\s*([''"]\w|Buffer\.(alloc\(|from\([''"])))|^CryptoJS\.(DES|TripleDES|RC4)\.encrypt\('
    examples:
      flagged: ['crypto.createCipheriv("aes-128-ecb", key, null)', 'crypto.createCipheriv("aes-256-cbc", key, Buffer.alloc(16))']
      clean: ['crypto.createCipheriv("aes-256-gcm", key, iv)']

  - id: js-predictable-secret
    title: Secret made with Math.random
    lens: security
    category: weak-randomness
    severity: medium
    confidence: medium
    cwe: [338]
    summary: The output of `Math.random` can be predicted from a few earlier values, so this secret can be guessed.
    fix: Use `crypto.randomBytes`, `crypto.randomInt` or `crypto.randomUUID`.
    keywords: [math.random]
    match:
      syntax:
        rule:
          pattern: Math.random()
          inside:
            stopBy: { any: [{ kind: statement_block }, { kind: object }] }
            any:
              - { kind: variable_declarator, has: { field: name, regex: &secret '(?i)(token|secret|password|\botp|otp_?code|api_?key|session_?id|(reset|verification)_?code)$' } }
              - { kind: assignment_expression, has: { field: left, regex: *secret } }
              - { kind: pair, has: { field: key, regex: *secret } }
              - { kind: statement_block, inside: { kind: function_declaration, has: { field: name, all: [{ regex: '^(gen|create|make|new|random)' }, { regex: *secret }] } } }
    examples:
      flagged: ["user.resetToken = Math.random().toString(36).slice(2)", "function generateToken() { return Math.random().toString(36) }"]
      clean: ["const delay = Math.random() * 1000"]

  - id: js-cookie-exposed
    title: Session cookie that scripts can read
    lens: security
    category: insecure-cookie
    severity: medium
    confidence: medium
    cwe: [1004]
    summary: Without `httpOnly`, any script that gets into the page can steal the session.
    fix: Set `httpOnly`, `secure` and `sameSite`.
    keywords: [res .cookie(, httponly false]
    match:
      syntax:
        rule:
          any:
            - kind: call_expression
              all:
                - has: { field: function, regex: '^res\b.*\.cookie$' }
                - has:
                    field: arguments
                    regex: '^\(\s*[''"](?i:(auth|access|refresh)?[_-]?token|jwt|auth|session(_?id)?|sid)[''"],\s*\w'
                    not: { any: [{ regex: 'httpOnly(:\s*[^f\s]|\s*[,}])|\.\.\.' }, { has: { nthChild: 3, not: { kind: object } } }] }
            - { kind: pair, regex: '^httpOnly:\s*false$', inside: { stopBy: end, kind: call_expression, regex: '^\w*[sS]ession\(' } }
    examples:
      flagged: ['res.cookie("token", token)', "app.use(session({ cookie: { httpOnly: false } }))"]
      clean: ['res.cookie("token", token, { httpOnly: true })', 'res.cookie("token", token, options)', 'res.cookie("theme", theme)']

  - id: js-cors-credentials
    title: Any site may make requests with the user's cookies
    lens: security
    category: permissive-cors
    severity: medium
    confidence: high
    cwe: [942]
    summary: The caller's origin is echoed and credentials are allowed, so any site can read a signed-in user's data.
    fix: Allow a fixed list of origins.
    keywords: [origin credentials]
    match:
      syntax:
        rule:
          any:
            - { kind: pair, regex: '^origin:\s*true$', inside: { has: { kind: pair, regex: '^credentials:\s*true$' } } }
            - kind: expression_statement
              regex: '(?i)^[\w.]+\(\s*.Access-Control-Allow-Origin.,\s*req(uest)?\.(headers\.origin|(get|header)\(.origin)'
              inside: { regex: '(?i)Allow-Credentials', not: { any: [{ inside: { kind: if_statement } }, { regex: '\.(includes|has|test|indexOf)\(' }] } }
    examples:
      flagged:
        - "app.use(cors({ origin: true, credentials: true }))"
        - res.set("Access-Control-Allow-Origin", req.headers.origin); res.set("Access-Control-Allow-Credentials", "true")
      clean: ["app.use(cors({ origin: SITES, credentials: true }))"]

  - id: js-stack-trace-sent
    title: Stack trace sent to the client
    lens: security
    category: information-exposure
    severity: low
    confidence: high
    cwe: [209]
    summary: The trace shows the server's paths, libraries and sometimes its data.
    fix: Log the error, and answer with a plain message.
    keywords: [res. .stack]
    match:
      syntax:
        rule:
          kind: member_expression
          regex: '^(e|err|error)\.stack$'
          inside: { stopBy: { kind: statement_block }, kind: call_expression, has: { field: function, regex: '^res\b.*\.(send|json|end)$' } }
          not: { inside: { stopBy: end, any: [{ kind: if_statement }, { kind: ternary_expression }, { kind: binary_expression }], regex: '(?i)env|dev|debug' } }
    examples:
      flagged: ["res.status(500).json({ error: err.stack })"]
      clean: ["res.json({ trace: isDev ? err.stack : null })"]

  - id: js-electron-node-access
    title: Electron window with its isolation switched off
    lens: security
    category: insecure-configuration
    severity: medium
    confidence: high
    cwe: [653]
    summary: Any script that gets into the page can use Node, or read other sites' data.
    fix: Keep the defaults, and expose what the page needs through `contextBridge`.
    keywords: [webpreferences]
    match:
      syntax:
        rule: { kind: pair, regex: '(?s)^webPreferences:.*\b(nodeIntegration:\s*true|webSecurity:\s*false)' }
    examples:
      flagged: ["new BrowserWindow({ webPreferences: { nodeIntegration: true } })"]
      clean: ["new BrowserWindow({ webPreferences: { preload } })"]
