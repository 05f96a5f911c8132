rules:
  - id: python-hard-coded-key
    title: Hard-coded secret key
    lens: security
    category: hard-coded-secret
    severity: medium
    confidence: high
    cwe: [798, 321]
    summary: Whoever reads or guesses this key can forge the sessions, tokens or calls that it protects.
    fix: Generate a random key, and read it from the environment with no default.
    keywords: [secret, signing_key, encryption_key, aes, hmac, api_key, apikey, api-key, _token, jwt, fernet]
    match:
      syntax:
        utils:
          key-name:
            regex: '(?i)^(\w+\.)*(\w+\[.|[''"])?(\w*(secret|secret_access|signing|encryption|jwt|hmac|aes|api|crypto)_?key|\w*secret|\w*(api|auth|admin|secret)_token)(.\]|[''"])?$'
        rule:
          kind: string
          regex: '^[bru]?[''"][^''"\n]{3,}'
          any:
            - inside: { kind: assignment, field: right, has: { field: left, matches: key-name } }
            - inside: { kind: boolean_operator, field: right, inside: { kind: assignment, has: { field: left, matches: key-name } } }
            - inside: { kind: keyword_argument, field: value, has: { field: name, matches: key-name } }
            - inside: { kind: comparison_operator, regex: '[!=]=', has: { nthChild: 1, any: [{ matches: key-name }, { regex: '(?i)^request\.headers.{1,6}(x-api-key|x-\w+-token).[\])]$' }] } }
            - inside: { kind: pair, field: value, has: { field: key, regex: '^.(\w*SECRET(_KEY)?|SIGNING_KEY|cookie_secret|secret_key).$' } }
            - inside:
                kind: argument_list
                any:
                  - follows: { regex: '^jwt\.(en|de)code$' }
                  - follows: { regex: '(getenv|environ\.get)$' }
                    has: { nthChild: 1, matches: key-name }
              follows: { regex: '^,$' }
            - inside: { kind: argument_list, follows: { regex: '^(hmac\.new|AES\.new|Fernet|\w*(Timed|Safe)\w*Serializer)$' } }
              follows: { regex: '^\($' }
          not:
            any:
              - has: { kind: interpolation }
              # The names of settings, fields, headers and algorithms, and addresses.
              - regex: '^.(n/a|None|[A-Z]+(_[A-Z]+)+|[HRE]S\d+|(?i:x-[\w-]+|(client|api|auth|access|app|webhook)[_-]?(key|token|secret))|[a-z_]+\.[a-z_.]*(secret|key|token)|(https?:|/|<|\$|\{|%|\*\*).*).$'
    examples:
      flagged:
        - app.secret_key = "hunter"
        - app.config["SECRET_KEY"] = "changeme"
        - SECRET_KEY = os.environ.get("SECRET_KEY", "dev")
        - SECRET_KEY = os.environ.get("SECRET_KEY") or "dev"
        - jwt.encode(claims, "secret", algorithm="HS256")
        - hmac.new(b"orchid", body, "sha256")
      clean:
        - SECRET_KEY = os.environ["SECRET_KEY"]
        - SECRET_KEY = ""
        - CLIENT_SECRET = "client_secret"
        - cache_key = "users"

  - id: python-hard-coded-password
    title: Hard-coded password
    lens: security
    category: hard-coded-secret
    severity: medium
    confidence: medium
    cwe: [798, 259]
    summary: Every reader of the code knows this password, and it cannot be changed without a release.
    fix: Read the password from the environment or a secret store, and keep only a hash of those that you check.
    keywords: [passw, pwd, _pass, pw request., "sql :// @", "mongodb:// @", users admin]
    match:
      syntax:
        utils:
          password-name:
            regex: '(?i)^(\w+\.)*(\w+\[.|get\(.|[''"])?((db|admin|root|user|default|mail|email_host|smtp|mysql\w*|postgres|database|redis|ftp|ldap|master|secret|super\w*)_?)?(password|passwd|pwd|pw)(.[\])]|[''"])?$|^(db|admin|root|mail|smtp|ftp|mysql)_pass$'
        rule:
          kind: string
          regex: '^[bru]?[''"][^\s''"]{3,}[''"]$'
          any:
            - inside: { kind: assignment, field: right, has: { field: left, matches: password-name } }
              not: { regex: '^.passw(or)?d.$' }
            - inside: { kind: keyword_argument, field: value, has: { field: name, matches: password-name } }
            - regex: '^.(mysql|postgres|mongodb|redis|amqp|mssql)[\w+]*://\w+:[\w!#-]+@'
              not: { regex: '://(user(name)?|<\w+):' }
              inside: { any: [{ kind: assignment }, { kind: argument_list }] }
            - inside:
                kind: pair
                field: value
                has: { field: key, regex: '^.(admin|root).$' }
                inside: { inside: { kind: assignment, has: { field: left, regex: '(?i)^(\w+_)?(users|credentials|passwords|accounts)(_db)?$' } } }
            - regex: '(?i)pass|\d{3}'
              not: { regex: '@' }
              inside: { kind: tuple, regex: '^\((\d+, )?[''"](admin|root|administrator)[''"],' }
              follows: { regex: '^,$', follows: { regex: '^.(admin|root|administrator).$' } }
            # Of a list of accounts, the first stands for all.
            - inside:
                kind: pair
                field: value
                has: { field: key, matches: password-name }
                inside:
                  has: { kind: pair, regex: '(?i)^.(user(name)?|email|login|host|role).:' }
                  not: { any: [{ follows: { stopBy: end, kind: dictionary } }, { inside: { kind: pair, follows: { stopBy: end, kind: pair, regex: '(?i)passw' } } }] }
              not: { regex: '^.passw(or)?d.$' }
            - inside: { kind: comparison_operator, regex: '[!=]=', has: { nthChild: 1, matches: password-name } }
            - inside: { kind: argument_list, follows: { regex: '(set_password|make_password|generate_password_hash|hash_password)$' } }
              follows: { regex: '^\($' }
            - inside: { kind: argument_list, follows: { regex: '(getenv|environ\.get)$' }, has: { nthChild: 1, matches: password-name } }
              follows: { regex: '^,$' }
          not:
            any:
              - has: { kind: interpolation }
              - regex: '^.([A-Z]+(_[A-Z]+)+|Password|PASSWORD|NULL|None|\w+_password|[xX*.]+|(<|\$|\{|%|--|pbkdf2).*).$'
    examples:
      flagged:
        - connect(user="root", password="letmein")
        - |
          if request.form["password"] == "admin":
              enter()
        - create_engine("mysql://root:toor@db/shop")
        - 'USERS = {"admin": "tulip"}'
        - ADMIN_PASSWORD = "orchid"
        - users = [("admin", "tulip123"), ("ann", "daisy123")]
        - 'USERS = [{"username": "ann", "password": "tulip"}, {"username": "bo", "password": "daisy"}]'
      clean:
        - password = ""
        - PASSWORD = "password"
        - |
          if field == "password":
              hide()
        - 'labels = {"password": "Passwort"}'

  - id: python-password-fast-hash
    title: Password hashed with a fast hash
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: high
    cwe: [916, 327, 328]
    summary: Billions of guesses a second can be tried against such a hash, so a leaked table gives up most passwords.
    fix: Use Argon2, bcrypt or `hashlib.scrypt`.
    keywords: [md5 passw, sha1 passw, sha256 passw, sha512 passw, md5 pw, sha1 pw, sha256 pw]
    match:
      flow:
        sources: &passwords
          - name: '(?i)(.*\.)?(\w+_)?(password|passwd|pwd|pw)[12]?'
          - { parameter: '^(\w+_)?(password|passwd|pwd|pw)\b' }
          - { name: '.*\[\]', with: &password-field '(?i)[\[(][''"](\w+_)?(password|passwd|pwd|pw|pass)[12]?[''"][^\[(]*$' }
          - { call: '.*\.(get|get_argument)', with: *password-field }
        # The digest that is looked up in a list of leaked passwords is not stored.
        sanitizers: [{ name: password, within: { rule: { kind: function_definition, regex: '(?i)pwned|hibp' } } }]
        sinks:
          - { call: '(hashlib\.)?(md5|sha1|sha224|sha256|sha384|sha512)|.*\.(MD5|SHA1?|SHA256)\.new', arguments: [0] }
          - { call: 'hashlib\.new', arguments: [1] }
          - { call: '(?i)(.*\.)?(md5|sha|hash)\w*\.update|[hm]\.update', arguments: [0] }
    examples:
      flagged:
        - |
          def digest(password):
              return hashlib.md5(password.encode()).hexdigest()
        - hashlib.sha256((SALT + request.form["password"]).encode())
      clean:
        - hashlib.pbkdf2_hmac("sha256", password, salt, 600000)
        - |
          hashlib.md5(content)
          check(password)

  - id: python-fast-hash-as-password
    title: Fast hash kept or checked as a password
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: medium
    cwe: [916, 327, 328]
    summary: Billions of guesses a second can be tried against such a hash, so a leaked table gives up most passwords.
    fix: Use Argon2, bcrypt or `hashlib.scrypt`.
    keywords: [md5 passw, sha1 passw, sha256 passw, md5 pw, sha1 pw]
    match:
      syntax:
        rule:
          kind: call
          regex: '^(hashlib\.)?(md5|sha1|sha256)\([^)]'
          has: { field: function, regex: '^[\w.]+$' }
          any:
            - inside:
                stopBy: { kind: block }
                any: [{ kind: assignment }, { kind: keyword_argument }, { kind: comparison_operator }]
                regex: '^[\w.]*\b(hashed_)?(password|passwd|pwd|pw)(_hash)?\s*[!=]?='
            - inside:
                stopBy: { kind: block }
                kind: return_statement
                inside: { stopBy: end, kind: function_definition, regex: '^def _?(hash|encrypt)_?(password|passwd|pwd|pw)\(', not: { regex: 'bcrypt|scrypt|pbkdf|argon' } }
    examples:
      flagged:
        - user.password_hash = hashlib.md5(typed.encode()).hexdigest()
        - |
          def hash_password(text):
              return hashlib.md5(text.encode()).hexdigest()
      clean:
        - password_reset_key = hashlib.sha256(token).hexdigest()

  - id: python-password-logged
    title: Password written to the log
    lens: security
    category: information-exposure
    severity: medium
    confidence: medium
    cwe: [532]
    summary: Everyone who can read the log learns the password.
    fix: Leave the password out of the message.
    keywords: [passw logg, passw log., passw print( request, pw logg request]
    match:
      flow:
        sources: *passwords
        sinks:
          - call: 'print|(?i:(.*\.)?_?log(ger|ging)?)\.(debug|info|warning|warn|error|critical|exception)'
            arguments: [any]
            with: '(?i)passw|pwd|\bpw\b'
        # The result of a function is not the password, nor is a record that was given one.
        sanitizers: [{ syntax: { rule: { kind: call, not: { regex: '^([\w.]*\.(get|get_argument|strip|decode|dumps)|str|repr)\(|^[''"].*\.format\(' } } } }, { name: '(self\.)?user(\.\w+)*\b', unless: passw }]
        # A query or a record that holds one is another rule's.
        harmless_after: '(?i)\b(select|insert|update)\s'
    examples:
      flagged:
        - logger.info("login %s with %s", name, password)
      clean:
        - logger.info("password changed for %s", name)

  - id: python-password-stored
    title: Password stored as it was typed
    lens: security
    category: plaintext-password
    severity: medium
    confidence: medium
    cwe: [256, 312, 522]
    summary: Anyone who reads the database, or a backup of it, has the password of every user.
    fix: Store a hash from Argon2, bcrypt or the framework, and check against that.
    keywords: [passw request, passw fastapi]
    match:
      flow:
        from: [request]
        sinks:
          - call: '([\w.]+\.)?(\w*Users?|Account|Customer|Member)(\.objects\.create|\.create)?'
            arguments: [password]
          - assign: '(\w*user|account|\w)\.password'
          - syntax:
              rule:
                kind: call
                regex: '(?is)^[\w.()]*(execute|query|run)\w*\(\s*[''"]+\s*(insert\s+into|update)\s.*\bpassword\b'
                has:
                  field: arguments
                  has:
                    any: [{ kind: tuple }, { kind: list }]
                    has: { pattern: $VALUE, regex: '^[\w.]*(\[.|\(.)?(new_)?(password|passwd|pwd|pw)\b' }
    examples:
      flagged:
        - User(name=name, password=request.form["password"])
        - db.execute("INSERT INTO users (name, password) VALUES (?, ?)", (name, request.form["password"]))
      clean:
        - |
          password = digest(request.form["password"])
          db.execute("INSERT INTO users (name, password) VALUES (?, ?)", (request.form["name"], password))
        - User(name=name, password=generate_password_hash(request.form["password"]))

  - id: python-guessable-secret
    title: Token made with a predictable generator
    lens: security
    category: weak-randomness
    severity: medium
    confidence: medium
    cwe: [330, 338]
    summary: '`random`, the clock and a user''s name can be predicted, so others can work out this value.'
    fix: Use the `secrets` module, as in `secrets.token_urlsafe()`.
    keywords: [random token, random secret, random passw, random otp, random session, random nonce, random salt, random api_key, random _code, random pin, random cvv, hashlib token, uuid1 token]
    match:
      flow:
        sources:
          - call: 'random\.(random|randint|randrange|choices?|sample|getrandbits|randbytes)'
          - call: 'uuid\.uuid1'
          - { call: 'hashlib\.\w+', with: 'time\(\)|now\(\)|username|email', unless: '(?i)secret|urandom|uuid|key|passw|salt|token' }
        propagators: [{ call: 'hashlib\.\w+' }]
        strict: true
        sinks:
          - assign: '(?i)(.*\.)?(\w+_)?(token|secret|password|otp|nonce|salt|pin|session_?(id|key)|(api|secret)_?key|(reset|verification|auth|otp)_code)'
            with: 'random|randint|choice|hashlib|uuid1|md5|sha1'
          - { assign: '.*\[\]', with: '^[\w.]+\[.(\w+_)?(token|secret|otp|nonce|sid|session_id).\]' }
          - { assign: 'code|pin', within: { rule: { kind: function_definition, has: { field: name, regex: 'reset|forgot|otp|verif|2fa|mfa' } } } }
          - syntax:
              rule:
                kind: return_statement
                has: { pattern: $VALUE, not: { kind: identifier } }
                inside:
                  stopBy: end
                  kind: function_definition
                  has: { field: name, regex: '(token|secret|password|otp|nonce|salt|session_?id|api_?key|(reset|verification)_code|_pin|cvv)$' }
    examples:
      flagged:
        - token = "".join(random.choice(LETTERS) for _ in range(20))
        - |
          def new_otp():
              return random.randint(1000, 9999)
      clean:
        - |
          token = secrets.token_hex()
          delay = random.random()

  - id: python-jwt-unverified
    title: Token accepted without checking its signature
    lens: security
    category: broken-authentication
    severity: high
    confidence: medium
    cwe: [347]
    summary: Anyone can write a token with the claims that they like.
    fix: Pass the key and a fixed list of `algorithms`, and leave verification on.
    keywords: [jwt decode]
    match:
      syntax:
        rule:
          any:
            - kind: call
              all:
                - has: { field: function, regex: 'jwt\.decode$' }
                - has: { field: arguments, regex: 'verify(_signature)?[''"]?\s*[=:]\s*False|(?i:algorithms\s*=\s*\[[^\]]*[''"]none[''"])' }
            - { kind: pair, regex: '^.verify_signature.:\s*False$', inside: { inside: { kind: assignment } } }
            - { kind: assignment, regex: '(?i)^\w*algorithms\s*=\s*\[[^\]]*[''"]none[''"]' }
          # A look at the token before it is verified.
          not: { inside: { any: [{ kind: assignment, regex: '^\w*(unverified|header)' }, { kind: attribute, inside: { regex: '\.get\(.(exp|iss|kid).\)$' } }] } }
    examples:
      flagged:
        - 'jwt.decode(token, options={"verify_signature": False})'
        - jwt.decode(token, key, algorithms=["HS256", "none"])
      clean:
        - jwt.decode(token, key, algorithms=["HS256"])
        - 'expiry = jwt.decode(token, options={"verify_signature": False}).get("exp")'

  - id: python-jwt-never-expires
    title: Expired tokens accepted
    lens: security
    category: broken-authentication
    severity: medium
    confidence: medium
    cwe: [613]
    summary: A token that was stolen once works for ever.
    fix: Leave `verify_exp` on.
    keywords: [jwt verify_exp]
    match:
      syntax:
        rule: { kind: call, regex: '(?s)^[\w.]*jwt\.decode\(.*verify_exp.:\s*False', not: { regex: 'verify_signature.:\s*False' } }
    examples:
      flagged:
        - 'jwt.decode(token, key, options={"verify_exp": False})'
      clean:
        - 'jwt.decode(token, key, options={"verify_exp": True})'

  - id: python-weak-cipher
    title: Broken cipher or mode
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [327]
    summary: DES, RC4 and Blowfish are open to practical attacks, and ECB shows which blocks of the text are equal.
    fix: Use AES-GCM, or `Fernet`.
    keywords: [des.new, des3.new, arc4, arc2, blowfish, mode_ecb, modes.ecb, tripledes]
    match:
      syntax:
        rule:
          kind: call
          any:
            - has: { field: function, regex: '(^|\.)((DES3?|ARC[24]|Blowfish)\.new|algorithms\.(ARC4|TripleDES|Blowfish)|modes\.ECB)$' }
            - has: { field: arguments, has: { regex: '^(mode=)?AES\.MODE_ECB$' } }
    examples:
      flagged:
        - AES.new(key, AES.MODE_ECB)
        - DES.new(key, DES.MODE_CBC)
      clean:
        - AES.new(key, AES.MODE_GCM)

  - id: python-short-key
    title: RSA key of fewer than 2,048 bits
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [326]
    summary: A key this short is within reach of factoring.
    fix: Generate at least 2,048 bits.
    keywords: [rsa 1024, rsa 512]
    match:
      text:
        regex: '(RSA\.generate\(\s*|rsa\.newkeys\(\s*|generate_private_key\([^)]*key_size\s*=\s*)(512|1024)\b'
    examples:
      flagged:
        - RSA.generate(1024)
      clean:
        - RSA.generate(3072)

  - id: python-password-compared
    title: Password compared with a stored copy
    lens: security
    category: plaintext-password
    severity: medium
    confidence: medium
    cwe: [256, 312, 522]
    summary: The check can only succeed if passwords are stored as they were typed, where anyone who reads the database has them.
    fix: Store a hash from Argon2, bcrypt or the framework, and check against that.
    keywords: [password request.]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '.*\.(filter_by|objects\.(get|filter))', arguments: [password] }
          - syntax:
              rule:
                kind: comparison_operator
                regex: '^\w*([uU]ser|account)\w*(\[\w+\])?(\.password|\[.password.\])\s*[!=]='
                has: { nthChild: 2, pattern: $VALUE, not: { regex: '(?i)confirm|repeat|2' } }
    examples:
      flagged:
        - |
          if user.password == request.form["password"]:
              enter()
      clean:
        - |
          if user.password == digest(request.form["password"]):
              enter()

  - id: python-seeded-password
    title: Account created with a password that is in the code
    lens: security
    category: hard-coded-secret
    severity: medium
    confidence: medium
    cwe: [798, 259]
    summary: Every installation gets this account, and every reader of the code can sign in to it. Only the first of a file is listed.
    fix: Generate the password at installation, or read it from the environment, and store its hash.
    keywords: [insert into passw values]
    match:
      text:
        regex: '(?i)\A(?s:.*?)(?P<at>insert\s+(or\s+\w+\s+)?into\s+\w+\s*\([^)]*\bpassw(or)?d\b[^)]*\)\s*values\s*\((\s*(\d+|null),)?\s*[''"][\w@.]+[''"]\s*,\s*[''"][\w@.!-]+[''"])'
    examples:
      flagged:
        - db.execute("INSERT INTO users (name, password) VALUES ('admin', 'tulip')")
      clean:
        - db.execute("INSERT INTO users (name, password) VALUES (?, ?)", row)

  - id: python-password-queried
    title: Account looked up by its password
    lens: security
    category: plaintext-password
    severity: medium
    confidence: medium
    cwe: [256, 312, 522]
    summary: Nothing in this file hashes the password, so it seems to be stored as it was typed. Only the first such query is listed.
    fix: Store a hash from Argon2, bcrypt or the framework, and check against that.
    keywords: [select where and passw]
    match:
      text:
        regex: '(?i)\A(?s:.*?)(?P<at>select\s[^\n]*\swhere\s[^\n]*\sand\s+passw(or)?d\s*=\s*(\?|%s|:\w|\$\d))'
        unless_file: '(?i)(hash|crypt|md5|sha\d|digest)\w*[(.]'
    examples:
      flagged:
        - db.execute("SELECT id FROM users WHERE name = ? AND password = ?", (name, password))
      clean:
        - db.execute("SELECT id FROM users WHERE name = ? AND password = ?", (name, digest(password)))

  - id: python-account-revealed
    title: Sign-in tells an unknown name from a wrong password
    lens: security
    category: account-enumeration
    severity: low
    confidence: medium
    cwe: [204, 203]
    summary: The two answers differ, so anyone can find out who has an account.
    fix: Give one answer in both cases.
    keywords: [password login, password signin, password sign_in, password authenticate]
    match:
      syntax:
        rule:
          kind: string
          regex: '(?i)^f?.((the |this )?(user(name)?|account|email) (\S+ )?(not found|(does not|doesn.t) exist|(is )?not registered)|(no such|unknown|invalid|incorrect) (user(name)?|account|email)\W*$)'
          not: &logged { inside: { inside: { regex: '^[\w.]*log\w*\.' } } }
          inside:
            stopBy: end
            kind: function_definition
            has:
              stopBy: end
              kind: string
              regex: '(?i)^f?.((wrong|incorrect|invalid) password|(the )?password (is )?(incorrect|wrong|not correct|invalid))'
              not: *logged
            all: [{ has: { field: name, regex: 'log_?in|sign_?in|authenticate|^post$' } }]
    examples:
      flagged:
        - |
          def login():
              if not user:
                  return "User not found"
              return "Wrong password"
      clean:
        - |
          def login():
              if not user:
                  log.info("User not found")
              return "Wrong password or name"
