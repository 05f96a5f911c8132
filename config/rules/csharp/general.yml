rules:
  - id: csharp-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The client accepts any certificate or host name, so anyone on the network path can pose as the server.
    fix: Remove the callback. Trust a private authority through `X509ChainPolicy.CustomTrustStore`.
    keywords: [validationcallback]
    match:
      syntax:
        rule:
          kind: assignment_expression
          regex: '^[\w.]*Certificate(Custom)?ValidationCallback\s*\+?=\s*((\([^()]*\)\s*=>|delegate\s*(\([^()]*\))?)\s*(true|\{\s*return true;\s*\})|[\w.]*DangerousAcceptAnyServerCertificateValidator)$'
          not: &conditional { inside: { stopBy: end, any: [{ kind: if_statement }, { kind: preproc_if }] } }
    examples:
      flagged:
        - handler.ServerCertificateCustomValidationCallback = (m, c, h, e) => true;
      clean:
        - handler.ServerCertificateCustomValidationCallback = (m, c, h, e) => c.Thumbprint == pin;

  - id: csharp-jwt-unverified
    title: Token accepted without its signature
    lens: security
    category: unverified-token
    severity: high
    confidence: medium
    cwe: [347]
    summary: The signature is not checked, so anyone can write a token with the claims they like.
    fix: Remove the setting, and give `IssuerSigningKey` or an `Authority`.
    keywords: [requiresignedtokens, signaturevalidator]
    match:
      syntax:
        rule:
          kind: assignment_expression
          regex: '^[\w.]*(RequireSignedTokens\s*=\s*false|SignatureValidator\s*=\s*\([^()]*\)\s*=>\s*new (JwtSecurityToken|JsonWebToken)\(\w+\))$'
          not: *conditional
    examples:
      flagged:
        - var p = new TokenValidationParameters { RequireSignedTokens = false };
      clean:
        - var p = new TokenValidationParameters { RequireSignedTokens = true };

  - id: csharp-literal-key
    title: Signing or encryption key in the source
    lens: security
    category: hard-coded-secret
    severity: high
    confidence: medium
    cwe: [321]
    summary: The key is a literal, so every reader of the repository can forge or decrypt what it protects.
    fix: Read the key from the environment or a secret store, and replace this one.
    keywords: [symmetricsecuritykey, aes .key, hmacsha]
    match:
      flow:
        sources: [{ syntax: { rule: { kind: string_literal, regex: '^"[^"]{6,}"$', any: [{ inside: { kind: variable_declarator } }, { inside: { inside: { inside: { kind: invocation_expression, regex: '^Encoding\.\w+\.GetBytes\("' } } } }] } } }]
        propagators: [{ call: 'Encoding\.\w+\.GetBytes' }]
        sinks: [{ call: 'SymmetricSecurityKey|HMACSHA\d+', arguments: [0] }, { assign: '(?i:aes\w*)\.Key' }]
    examples:
      flagged:
        - var key = new SymmetricSecurityKey(Encoding.UTF8.GetBytes("change me, please"));
      clean:
        - var key = new SymmetricSecurityKey(Encoding.UTF8.GetBytes(config["Jwt:Key"]));

  - id: csharp-any-type
    title: JSON may name any type
    lens: security
    category: unsafe-deserialization
    severity: medium
    confidence: medium
    cwe: [502]
    summary: With `TypeNameHandling`, the document names the classes that are built, so one from outside can run code.
    fix: Use `TypeNameHandling.None`, or a `SerializationBinder` that lists the allowed types.
    keywords: [typenamehandling]
    match:
      text:
        regex: '\bTypeNameHandling\s*=\s*TypeNameHandling\.(All|Auto|Objects|Arrays)'
        unless: '^\s*//'
        unless_file: 'Binder\s*='
    examples:
      flagged:
        - var s = new JsonSerializerSettings { TypeNameHandling = TypeNameHandling.All };
      clean:
        - var s = new JsonSerializerSettings { TypeNameHandling = TypeNameHandling.Auto, SerializationBinder = known };

  - id: csharp-xml-entities
    title: XML parser loads external entities
    lens: security
    category: xml-external-entities
    severity: medium
    confidence: high
    cwe: [611]
    summary: A document can name a local file or a URL as an entity, and the parser reads it.
    fix: Set `XmlResolver` to `null`, and leave `DtdProcessing` at `Prohibit`.
    keywords: [xmlurlresolver]
    match:
      syntax:
        rule: { kind: assignment_expression, regex: '^[\w.]*XmlResolver\s*=\s*new XmlUrlResolver\(\)$' }
    examples:
      flagged:
        - var doc = new XmlDocument { XmlResolver = new XmlUrlResolver() };
      clean:
        - var doc = new XmlDocument { XmlResolver = null };

  - id: csharp-weak-cipher
    title: Broken cipher or ECB mode
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [327]
    summary: DES, RC2 and RC4 are broken, and ECB shows which blocks of the plaintext are equal.
    fix: Use `AesGcm` with a fresh nonce for each message.
    keywords: [ciphermode.ecb, des.create, rc2.create, descryptoserviceprovider, rc2cryptoserviceprovider]
    match:
      syntax:
        rule:
          any:
            - { kind: assignment_expression, regex: '^[\w.]*Mode\s*=\s*CipherMode\.ECB$' }
            - { kind: invocation_expression, regex: '^(DES|RC2)\.Create\(\)$' }
            - { kind: object_creation_expression, regex: '^new (DES|RC2)CryptoServiceProvider\b' }
    examples:
      flagged:
        - aes.Mode = CipherMode.ECB;
      clean:
        - if (aes.Mode == CipherMode.ECB) throw new NotSupportedException();

  - id: csharp-password-digest
    title: Password hashed with a fast digest
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: medium
    cwe: [916]
    summary: A general-purpose digest can be tried billions of times a second, so stolen hashes give up their passwords.
    fix: Use `PasswordHasher<TUser>` or `Rfc2898DeriveBytes.Pbkdf2`.
    keywords: [computehash passw, hashdata passw]
    match:
      syntax:
        rule: { kind: invocation_expression, regex: '^(?i:(md5|sha)\w*)(\.Create\(\))?\.(ComputeHash|HashData)\(Encoding\.\w+\.GetBytes\([^()]*[pP]assword\b[^()]*\)\)$' }
    examples:
      flagged:
        - var hash = MD5.HashData(Encoding.UTF8.GetBytes(password));
      clean:
        - var hash = SHA256.HashData(Encoding.UTF8.GetBytes(passwordPolicy));

  - id: csharp-predictable-secret
    title: Secret drawn from a predictable generator
    lens: security
    category: weak-randomness
    severity: medium
    confidence: medium
    cwe: [338]
    summary: The generator is not cryptographic, so its next values can be worked out from its seed or earlier ones.
    fix: Use `RandomNumberGenerator`.
    keywords: [new random(, random.shared]
    match:
      syntax:
        rule:
          any:
            - { kind: object_creation_expression, regex: '^new Random\(' }
            - { kind: member_access_expression, regex: '^Random\.Shared$' }
          inside:
            stopBy: end
            any:
              - { kind: method_declaration, has: { field: name, regex: '^(?i)(new|gen|generate|create|make|random)\w*(token|password|secret|otp|sessionid|apikey|resetcode)$' } }
              - { kind: variable_declarator, regex: '^\w*(?i:token|password|secret|otp|sessionid|apikey|resetcode)\s*=' }
    examples:
      flagged:
        - var otp = new Random().Next(100000, 999999);
      clean:
        - var delay = new Random().Next(100);

  - id: csharp-cors-any-origin
    title: Any origin may send credentials
    lens: security
    category: permissive-cors
    severity: medium
    confidence: high
    cwe: [942]
    summary: Every site may call this one with the visitor's cookies and read the answer.
    fix: Name the allowed origins with `WithOrigins`.
    keywords: [setisoriginallowed allowcredentials]
    match:
      text:
        regex: '\.SetIsOriginAllowed\(\(?\w+\)?\s*=>\s*true\)'
        unless: '^\s*//'
    examples:
      flagged:
        - policy.SetIsOriginAllowed(_ => true).AllowCredentials();
      clean:
        - policy.SetIsOriginAllowed(origin => known.Contains(origin)).AllowCredentials();

  - id: csharp-session-cookie
    title: Session cookie left unprotected
    lens: security
    category: insecure-cookie
    severity: low
    confidence: medium
    cwe: [614, 1004]
    summary: The cookie is sent over plain HTTP or can be read by scripts, so it is easier to steal.
    fix: Leave `HttpOnly` on, and set `SecurePolicy` to `Always`.
    keywords: [cookie.httponly, cookiesecurepolicy.none]
    match:
      syntax:
        rule:
          kind: assignment_expression
          regex: '^\w+\.Cookie\.(HttpOnly\s*=\s*false|SecurePolicy\s*=\s*CookieSecurePolicy\.None)$'
          not: { any: [*conditional, { inside: { stopBy: end, kind: invocation_expression, regex: '^[\w.]+\.AddAntiforgery' } }] }
    examples:
      flagged:
        - options.Cookie.HttpOnly = false;
      clean:
        - options.Cookie.HttpOnly = true;

  - id: csharp-debug-page
    title: Developer error page in every environment
    lens: security
    category: information-exposure
    severity: medium
    confidence: medium
    cwe: [209]
    summary: Any visitor who causes an error sees the stack trace, source lines and the request's headers.
    fix: Call it only if `app.Environment.IsDevelopment()`.
    keywords: [usedeveloperexceptionpage]
    match:
      syntax:
        rule: { kind: invocation_expression, regex: '^\w+\.UseDeveloperExceptionPage\(\)$', not: { any: [*conditional, { inside: { stopBy: end, kind: method_declaration, has: { field: name, regex: Dev } } }] } }
    examples:
      flagged:
        - app.UseDeveloperExceptionPage();
      clean:
        - if (app.Environment.IsDevelopment()) { app.UseDeveloperExceptionPage(); }

  - id: csharp-exception-not-thrown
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
        - if (n < 0) { new ArgumentException("negative"); }
      clean:
        - if (n < 0) { throw new ArgumentException("negative"); }

  - id: csharp-swallowed-write
    title: Failure of a write swallowed
    lens: correctness
    category: swallowed-error
    severity: low
    confidence: medium
    cwe: [390]
    summary: The handler is empty and gives no reason, so the caller goes on as if the data had been stored.
    fix: Let the exception through, or log it and report the failure.
    keywords: [catch .commit, catch .savechanges, catch .executenonquery]
    match:
      syntax:
        rule:
          kind: catch_clause
          regex: '^catch\s*(\(Exception( \w+)?\))?\s*\{\s*\}$'
          inside: { has: { field: body, regex: '\.(Commit|SaveChanges|ExecuteNonQuery)(Async)?\(' } }
    examples:
      flagged:
        - try { db.SaveChanges(); } catch { }
      clean:
        - try { db.SaveChanges(); } catch (Exception e) { log.LogError(e, "not saved"); throw; }
