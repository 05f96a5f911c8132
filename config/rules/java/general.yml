rules:
  - id: java-weak-cipher
    title: Broken cipher or ECB mode
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [327]
    summary: DES, RC2 and RC4 are broken, and ECB, which a bare "AES" selects, shows which blocks of the plaintext are equal.
    fix: Use "AES/GCM/NoPadding" with a fresh nonce for each message.
    keywords: [cipher.getinstance]
    match:
      syntax:
        rule:
          kind: method_invocation
          regex: '^(javax\.crypto\.)?Cipher\.getInstance\(\s*"(?i:(DES|DESede|RC2|RC4|ARCFOUR)["/]|AES("|/ECB/))'
          has: { field: name, regex: ^getInstance$ }
    examples:
      flagged:
        - class A { Cipher c = Cipher.getInstance("AES"); }
        - class A { Cipher c = Cipher.getInstance("DES/CBC/PKCS5Padding"); }
      clean:
        - class A { Cipher c = Cipher.getInstance("AES/GCM/NoPadding"); }
        - class A { Cipher c = Cipher.getInstance("RSA/ECB/OAEPPadding"); }

  - id: java-string-identity
    title: String compared by identity
    lens: correctness
    category: logic-error
    severity: low
    confidence: medium
    cwe: [597]
    summary: "`==` asks whether two strings are one object, so an equal string that was made at run time does not match."
    fix: Use `"text".equals(value)`.
    keywords: [getparameter, getheader, readline, nextline, getenv, getstring(, system.getproperty]
    match:
      flow:
        # Names that are known to be interned are often compared so on purpose.
        sources: [{ call: '.*\.(getParameter|getHeader|readLine|nextLine|getString)|System\.(getenv|getProperty)' }]
        strict: true
        sanitizers: [{ call: '.*\.intern' }]
        sinks:
          - syntax:
              rule:
                kind: binary_expression
                all:
                  - has: { field: operator, regex: "^[=!]=$" }
                  - has: { kind: string_literal }
                  - has: { pattern: $VALUE, any: [{ kind: identifier }, { kind: method_invocation }] }
    examples:
      flagged: ['String role = rows.getString("role"); if (role == "admin") grant();']
      clean:
        - String role = rows.getString("role"); if ("admin".equals(role)) grant();
        - String role = rows.getString("role").intern(); if (role == "admin") grant();

  - id: java-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The client accepts any certificate or host name, so anyone on the network path can pose as the server.
    fix: Remove the override. Trust a private authority through a trust store.
    keywords: [checkservertrusted, hostnameverifier, trustallstrategy, insecuretrustmanagerfactory]
    match:
      syntax:
        rule:
          any:
            - kind: method_declaration
              all:
                - has: { field: name, regex: ^checkServerTrusted$ }
                - has: { field: body, regex: '^\{(\s|//.*)*\}$' }
            - { kind: method_declaration, regex: 'boolean verify\(\s*(final )?String \w+,\s*(final )?SSLSession \w+\)\s*\{\s*return true;\s*\}$' }
            - kind: lambda_expression
              regex: '->\s*true$'
              inside: { inside: { has: { field: name, regex: '[hH]ostnameVerifier$' } } }
            - { kind: field_access, regex: '^((NoopHostnameVerifier|TrustAllStrategy|InsecureTrustManagerFactory)\.INSTANCE|\w+\.ALLOW_ALL_HOSTNAME_VERIFIER)$' }
          not: { inside: { stopBy: end, any: [{ kind: if_statement }, { kind: ternary_expression }] } }
    examples:
      flagged:
        - class A { public void checkServerTrusted(X509Certificate[] chain, String type) {} }
        - connection.setHostnameVerifier((host, session) -> true);
      clean:
        - class A { public void checkServerTrusted(X509Certificate[] chain, String type) { pins.check(chain); } }

  - id: java-fixed-iv
    title: Constant initialisation vector
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: medium
    cwe: [1204]
    summary: Messages under one key share a vector, so equal beginnings show, and in GCM or CTR the plaintext can be recovered.
    fix: Fill a fresh vector from `SecureRandom` for each message, and send it along.
    keywords: [parameterspec encrypt_mode]
    match:
      syntax:
        rule:
          kind: object_creation_expression
          regex: '^new (IvParameterSpec\(|GCMParameterSpec\([^,]+,\s*)("[^"]+"\.getBytes\(|new byte\[\d+\]\))'
    examples:
      flagged:
        - cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(new byte[16]));
      clean:
        - cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(nonce));

  - id: java-literal-key
    title: Signing or encryption key in the source
    lens: security
    category: hard-coded-secret
    severity: high
    confidence: medium
    cwe: [321]
    summary: The key is a literal, so every reader of the repository can forge or decrypt what it protects.
    fix: Read the key from the environment or a secret store, and replace this one.
    keywords: [secretkeyspec, algorithm.hmac, signwith, hmacshakeyfor]
    match:
      flow:
        sources: [{ syntax: { rule: { kind: string_literal, regex: '^"[^"]{6,}"$', any: [{ inside: { kind: variable_declarator } }, { inside: { kind: method_invocation, field: object } }, { inside: { inside: { regex: '^Algorithm\.HMAC' } } }] } } }]
        sinks:
          - { call: 'SecretKeySpec|Algorithm\.HMAC\d+|Keys\.hmacShaKeyFor', arguments: [0] }
          - { call: '.*\.signWith', arguments: [1], with: 'signWith\(\s*SignatureAlgorithm' }
    examples:
      flagged:
        - class A { static final String KEY = "changeme"; Key f() { return new SecretKeySpec(KEY.getBytes(), "AES"); } }
      clean:
        - Key k = new SecretKeySpec(System.getenv("APP_KEY").getBytes(), "HmacSHA256");

  - id: java-password-digest
    title: Password hashed with a fast digest
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: medium
    cwe: [916]
    summary: A general-purpose digest can be tried billions of times a second, so stolen hashes give up their passwords.
    fix: Use BCrypt, Argon2 or PBKDF2, as Spring's `BCryptPasswordEncoder` does.
    keywords: [digest passw, nooppasswordencoder]
    match:
      syntax:
        rule:
          kind: method_invocation
          regex: '^(DigestUtils\.(md5|sha)\w*|(md|md5|digest|messageDigest|MessageDigest\.getInstance\([^()]*\))\.digest)\((\w+\.)?\w*[pP]assword(\(\))?(\.getBytes\([^()]*\))?\)$|^NoOpPasswordEncoder\.getInstance\(\)$'
    examples:
      flagged:
        - String hash = DigestUtils.md5Hex(password);
        - byte[] hash = md.digest(password.getBytes());
      clean:
        - String hash = encoder.encode(password); String tag = DigestUtils.md5Hex(body);

  - id: java-predictable-secret
    title: Secret drawn from a predictable generator
    lens: security
    category: weak-randomness
    severity: medium
    confidence: medium
    cwe: [338]
    summary: The generator is not cryptographic, so its next values can be worked out from its seed or earlier ones.
    fix: Use `SecureRandom`.
    keywords: [new random(, math.random, threadlocalrandom]
    match:
      syntax:
        rule:
          any:
            - { kind: object_creation_expression, regex: '^new (java\.util\.)?Random\(' }
            - { kind: method_invocation, regex: '^(Math\.random|ThreadLocalRandom\.current)\(\)$' }
          inside:
            stopBy: end
            any:
              - { kind: method_declaration, has: { field: name, regex: '^(?i)(new|gen|generate|create|make|random)\w*(token|password|secret|otp|sessionid|apikey|resetcode)$' } }
              - { kind: variable_declarator, has: { field: name, regex: '(?i)(token|password|secret|otp|sessionid|apikey|resetcode)$' } }
    examples:
      flagged:
        - String resetToken = Long.toHexString(new Random().nextLong());
      clean:
        - int delay = new Random().nextInt(100);

  - id: java-short-rsa-key
    title: RSA key under 2048 bits
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [326]
    summary: A key this short is within reach of factoring.
    fix: Generate at least 2048 bits.
    keywords: ["keypairgenerator \"rsa\""]
    match:
      syntax:
        rule: { kind: method_invocation, regex: '^\w+\.initialize\((512|768|1024)(,[^.]*)?\)$' }
    examples:
      flagged:
        - var g = KeyPairGenerator.getInstance("RSA"); g.initialize(1024);
      clean:
        - var g = KeyPairGenerator.getInstance("RSA"); g.initialize(3072);

  - id: java-jwt-unverified
    title: Token accepted without its signature
    lens: security
    category: unverified-token
    severity: high
    confidence: medium
    cwe: [347]
    summary: The signature is not checked, so anyone can write a token with the claims they like.
    fix: Call `parseSignedClaims` or `parseClaimsJws`.
    keywords: [parseclaimsjwt, parseunsecuredclaims]
    match:
      syntax:
        rule: { kind: identifier, regex: '^(parseClaimsJwt|parseUnsecuredClaims)$', inside: { kind: method_invocation, field: name } }
    examples:
      flagged:
        - Jwts.parser().setSigningKey(key).parseClaimsJwt(token);
      clean:
        - Jwts.parser().setSigningKey(key).parseClaimsJws(token);

  - id: java-csrf-off
    title: CSRF protection switched off for a login by cookie
    lens: security
    category: cross-site-request-forgery
    severity: medium
    confidence: medium
    cwe: [352]
    summary: The application keeps a session in a cookie, so another site can send requests in a signed-in visitor's name.
    fix: Leave Spring Security's CSRF protection on, and exempt only the endpoints that take no cookie.
    keywords: [csrf disable]
    match:
      text:
        regex: '\.csrf\(\s*(\)\s*\.disable\(|\w+\s*->\s*\w+\.disable\(|\w+::disable)'
        unless: '^\s*(//|\*)'
        if_file: '\.(formLogin|oauth2Login|rememberMe)\('
        unless_file: 'STATELESS|formLogin\([^\n]*disable'
    examples:
      flagged:
        - http.csrf(AbstractHttpConfigurer::disable).formLogin(withDefaults());
      clean:
        - http.csrf().disable().sessionManagement().sessionCreationPolicy(STATELESS);

  - id: java-cors-any-origin
    title: Any origin may send credentials
    lens: security
    category: permissive-cors
    severity: medium
    confidence: high
    cwe: [942]
    summary: Every site may call this one with the visitor's cookies and read the answer.
    fix: Name the allowed origins.
    keywords: [originpattern allowcredentials]
    match:
      text:
        regex: '[aA]llowedOriginPatterns?\(\s*((List\.of|Arrays\.asList|Collections\.singletonList)\()?"\*"'
        unless: '^\s*(//|\*)'
        if_file: '[aA]llowCredentials\(true\)'
    examples:
      flagged:
        - registry.addMapping("/**").allowedOriginPatterns("*").allowCredentials(true);
      clean:
        - registry.addMapping("/**").allowedOriginPatterns("https://*.example.com").allowCredentials(true);

  - id: java-session-cookie
    title: Session cookie left unprotected
    lens: security
    category: insecure-cookie
    severity: low
    confidence: medium
    cwe: [614, 1004]
    summary: The cookie is sent over plain HTTP or can be read by scripts, so it is easier to steal.
    fix: Call `setSecure(true)` and `setHttpOnly(true)`.
    keywords: [new cookie( addcookie]
    match:
      text:
        regex: 'new Cookie\("(?i:[\w-]*(session|auth|jwt|access)[\w-]*|token|sid)",\s*[^"\sn]'
        unless_file: 'setHttpOnly\([^f]'
    examples:
      flagged:
        - response.addCookie(new Cookie("session", id));
      clean:
        - var c = new Cookie("session", id); c.setHttpOnly(true); c.setSecure(true); response.addCookie(c);

  - id: java-any-type
    title: Deserializer accepts any class
    lens: security
    category: unsafe-deserialization
    severity: medium
    confidence: medium
    cwe: [502]
    summary: The document names the classes that are built, so one from outside can run code.
    fix: Allow only the types that are needed.
    keywords: [enabledefaulttyping, anytypepermission.any, laissezfairesubtypevalidator]
    match:
      syntax:
        rule:
          kind: method_invocation
          regex: '^[\w.]+\.(enableDefaultTyping\(|addPermission\(AnyTypePermission\.ANY|activateDefaultTyping\(\s*LaissezFaire)'
    examples:
      flagged:
        - mapper.enableDefaultTyping();
      clean:
        - mapper.activateDefaultTyping(onlyOurTypes); // in the place of enableDefaultTyping

  - id: java-exception-not-thrown
    title: Exception made but not thrown
    lens: correctness
    category: logic-error
    severity: medium
    confidence: high
    cwe: [390]
    summary: The exception is built and dropped, so the code goes on as if nothing were wrong.
    fix: Put `throw` before it.
    keywords: [exception(]
    match:
      text:
        regex: '[;{]\s*(?P<at>new \w+Exception\((?:"[^"\n]*"|[^;()"]|\([^;()]*\))*\);)'
        unless: '(?m)^\s*(//|\*)'
    examples:
      flagged:
        - if (n < 0) { new IllegalArgumentException("negative"); }
      clean:
        - if (n < 0) { throw new IllegalArgumentException("negative"); }

  - id: java-swallowed-write
    title: Failure of a write swallowed
    lens: correctness
    category: swallowed-error
    severity: low
    confidence: medium
    cwe: [390]
    summary: The handler is empty and gives no reason, so the caller goes on as if the data had been stored.
    fix: Let the exception through, or log it and report the failure.
    keywords: [catch .commit(, catch .executeupdate(, catch .save(, catch files.write]
    match:
      syntax:
        rule:
          kind: catch_clause
          regex: '^catch\s*\(\s*(final )?(Throwable|(SQL|IO|Runtime)?Exception) (e|ex|t)\s*\)\s*\{\s*\}$'
          inside: { has: { field: body, regex: '\.(commit|executeUpdate|save)\(|Files\.write' } }
    examples:
      flagged:
        - try { connection.commit(); } catch (SQLException e) {}
      clean:
        - try { connection.close(); } catch (SQLException e) {} connection.commit();
