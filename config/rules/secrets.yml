# Credentials, searched for in every text file. Specific rules come before general ones.
# The tests fill in slots such as <alnum:36>, so that this file holds no secret.

# A value with one of these in it, in any case, only stands for a secret.
placeholders: [
  example, sample, dummy, fake, mock, test, your, changeme, change_me, change-me, replace, placeholder, redacted,
  masked, foobar, xxxx, "****", "...", "000000", "12345", abcde, abc123, a1b2c3, deadbeef, "${", "$(", "{{", "#{", "%s", "%(",
  # The sample tokens of RFC 6749, which OAuth libraries quote.
  2yotnfzfejr1, tgzv3jokf0xg,
]

rules:
  - id: secret-private-key
    title: Private key in the repository
    lens: security
    category: hard-coded-secret
    severity: high
    confidence: high
    cwe: [321]
    summary: Anyone who can read the repository or its history can use this key to pose as its owner.
    fix: Replace the key, revoke the old one, and load the new one from a secret store or an untracked file.
    keywords: ["-----begin private"]
    match:
      secret:
        # The body may be broken by real line ends, the quotes and escapes of a string, or line numbers.
        regex: '-----BEGIN (?:(?:RSA|DSA|EC|OPENSSH|PGP) )?PRIVATE KEY(?: BLOCK)?-----(?:[\s"''+,]|\\+[rnt"]|[0-9]{1,7}(?:[|:\t]|→|\\+t))*(?P<secret>[A-Za-z0-9+/]{40,}=*(?:(?:[\s"''+,]|\\+[rnt"]|[0-9]{1,7}(?:[|:\t]|→|\\+t))+(?:[A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]+=+))*)(?:\.\.\.)?'
        unless: '\.\.\.$'
        min_entropy: 3.5
    examples:
      flagged:
        - "-----BEGIN RSA PRIVATE KEY-----\n<alnum:64>\n<alnum:64>\n<alnum:64>\n<alnum:64>\n<alnum:22>==\n-----END RSA PRIVATE KEY-----"
        - '{"private_key": "-----BEGIN PRIVATE KEY-----\n<alnum:64>\n<alnum:900>\n-----END PRIVATE KEY-----\n"}'
      clean:
        - 'if pem.startswith("-----BEGIN PRIVATE KEY-----"):'
        - "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----"
        - "-----BEGIN PRIVATE KEY-----\n<alnum:60>...<alnum:8>\n-----END PRIVATE KEY-----"
        - "-----BEGIN PUBLIC KEY-----\n<alnum:64>\n-----END PUBLIC KEY-----"

  - id: secret-cloud-key
    title: Cloud access key in the repository
    lens: security
    category: hard-coded-secret
    severity: high
    confidence: high
    cwe: [798]
    summary: This has the form of an AWS, Google Cloud or DigitalOcean credential, which every reader of the repository can use.
    fix: Revoke the key, check the account's log for misuse, and take credentials from the environment or a workload identity.
    in_tests: true
    keywords: [akia, gocspx-, dop_v1_]
    match:
      secret:
        regex: '\b(?:X-Amz-Credential=)?(?P<secret>AKIA[A-Z2-7]{16}\b|GOCSPX-[\w-]{28}|dop_v1_[0-9a-f]{64}\b)'
        # A presigned URL names its key in public.
        unless: ^X-Amz
        min_entropy: 3.0
    examples:
      flagged: ["aws_access_key_id = AKIA<upper:16>", "GOCSPX-<alnum:28>", "dop_v1_<hex:64>"]
      clean: ["AKIA<upper:9>EXAMPLE", "<upper:8>AKIA<upper:30>", "?X-Amz-Credential=AKIA<upper:16>%2F"]

  - id: secret-service-token
    title: Service token in the repository
    lens: security
    category: hard-coded-secret
    severity: high
    confidence: high
    cwe: [798]
    summary: This has the form of a token issued by a hosted service. Every reader of the repository can act as its owner.
    fix: Revoke the token, since it stays in the history, and read its replacement from the environment or a secret store.
    in_tests: true
    keywords: [ghp_, gho_, ghu_, ghs_, ghr_, github_pat_, glpat-, npm_, pypi-age, xoxb-, xoxp-, hooks.slack.com, k_live_, sk-ant-, sk-proj-, sk-svcacct-, shpat_]
    match:
      secret:
        regex: |-
          (?x) \b (?P<secret>
              gh[pousr]_[A-Za-z0-9]{36}\b | github_pat_\w{82} | glpat-[\w-]{20,}   # GitHub, GitLab
            | npm_[A-Za-z0-9]{36}\b | pypi-AgE[\w-]{50,}                           # npm, PyPI
            | xox[bp]-[0-9]{8,}-[A-Za-z0-9-]{24,}                                  # Slack
            | hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{24}
            | [sr]k_live_[A-Za-z0-9]{24,} | shpat_[0-9a-f]{32}                     # Stripe, Shopify
            | sk-(?:ant|proj|svcacct)-[\w-]{40,}                                   # Anthropic, OpenAI
          )
        min_entropy: 3.5
    examples:
      flagged:
        - 'token = "ghp_<alnum:36>"'
        - github_pat_<alnum:22>_<alnum:59>
        - glpat-<alnum:20>
        - _authToken=npm_<alnum:36>
        - pypi-AgE<alnum:120>
        - xoxb-<digits:12>-<digits:12>-<alnum:24>
        - https://hooks.slack.com/services/T<upper:8>/B<upper:8>/<alnum:24>
        - sk_live_<alnum:24>
        - shpat_<hex:32>
        - sk-ant-api03-<alnum:95>
      clean: [ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx, "pk_live_<alnum:24>", npm_config_user_agent, "sk-ant-test-<alnum:40>"]

  - id: secret-in-url
    title: Password in a URL
    lens: security
    category: hard-coded-secret
    severity: high
    confidence: medium
    cwe: [798]
    summary: The URL carries a password for a host that is neither local nor an example.
    fix: Change the password, and build the URL at run time from the environment or a secret store.
    keywords: [":// @"]
    match:
      secret:
        regex: '://[\w.%+-]{0,64}:(?P<secret>[\w.%+=~!*^&$-]{6,128})@[\w.-]+'
        unless: '(?i)@(?:localhost|127\.0\.0\.1|host(?:name)?$|.*example|.*\.(?:test|invalid)$)|:[$%][^:]*@|:[^:]*(?:p[a4@]ss|secret|token)[^:]*@'
        min_entropy: 2.5
        shape: mixed
    examples:
      flagged: ["postgres://app:7<alnum:17>@db.internal:5432/app"]
      clean:
        - postgres://app:7<alnum:17>@localhost/app
        - https://user:password1@proxy.corp
        - https://app:$DB_KEY_2@db.internal
        - https://app:${DB_KEY}@db.internal

  - id: secret-bearer-token
    title: Hard-coded bearer token
    lens: security
    category: hard-coded-secret
    severity: medium
    confidence: medium
    cwe: [798]
    summary: A random-looking value is written out as the bearer token of a request.
    fix: If the token is live, revoke it, and read its replacement from the environment or a secret store.
    keywords: [bearer]
    match:
      secret:
        regex: '\b[Bb]earer (?P<secret>[\w+/.~-]{24,}={0,2})'
        min_entropy: 3.2
        shape: random
    examples:
      flagged: ['curl -H "Authorization: Bearer <alnum:40>"']
      clean: ['curl -H "Authorization: Bearer $API_TOKEN"', Bearer oauth2-access-token-goes-here]

  - id: secret-assigned
    title: Hard-coded key or token
    lens: security
    category: hard-coded-secret
    severity: medium
    confidence: medium
    cwe: [798]
    summary: A random-looking value is assigned to a name that denotes a credential.
    fix: If the value is live, replace it, and read it from the environment or a secret store.
    keywords: [secret, token, apikey, api_key, api-key, access_key, accesskey, private_key, privatekey, accountkey]
    match:
      secret:
        regex: |-
          (?x) (?i: secret | (?:secret|api|access|private|account)[_-]?key
                  | (?:\b|_|auth|access|api|bot|refresh|bearer|secret|admin|private)token
                  | (?:page|next|continuation|csrf|request|change|update|idempotency)_token )
          [\\"'\]]{0,3} (?: :\ ?&?[A-Za-z]{3,6}\ = | [\ \t]{0,40}(?::=|=>|=|:) ) [\ \t]{0,40} \\?["'`]?
          (?P<secret> [\w+/.~-]{20,200}={0,2} ) (?: [\\"'`;&\s] | $ )
        # Tokens that grant nothing, hashes, addresses, publishable keys and paths.
        unless: '(?i)^(?:page|next|continuation|csrf|request|change|update|idempotency)|["''\s=](?:sha[0-9]+-|0x[0-9a-f]{40}\b|pk_|\.{0,2}/\w+/)'
        min_entropy: 3.2
        shape: random
    examples:
      flagged:
        - 'SECRET_KEY = "<alnum:40>"'
        - '{"apiKey": "<hex:32>"}'
        - 'const API_TOKEN: &str = "<alnum:32>";'
        - '"{\"client_secret\": \"<alnum:32>\"}"'
        - https://api.internal/v1?access_token=<alnum:32>&page=2
        - export AWS_SECRET_ACCESS_KEY=<alnum:40>
      clean:
        - 'token_sha256 = "<hex:64>"'
        - 'PublicKeyToken=<hex:32>'
        - 'next_page_token = "<alnum:32>"'
        - '"ClientRequestToken": "<hex:32>"'
        - 'nextPageToken: "<alnum:32>"'
        - 'token = "oauth2_refresh_token_endpoint"'
        - 'secret = settings.OAuth2ClientCredentials'
        - 'api_key = "your-key-<alnum:20>"'

  - id: secret-password
    title: Hard-coded password
    lens: security
    category: hard-coded-secret
    severity: medium
    confidence: medium
    cwe: [259]
    summary: A literal is assigned to a name that denotes a password, so every reader of the repository knows it.
    fix: Change the password, and read it from the environment or a secret store.
    keywords: [passw, passphrase]
    match:
      secret:
        regex: |-
          (?x) (?: (?i:passw(?:or)?d|passphrase) [\\"'\]]{0,3} (?: :\ ?&?[A-Za-z]{3,6}\ = | [\ \t]{0,40}(?::=|=>|=|:) ) [\ \t]{0,40} \\?["']
                 | PASSWORD= )
          (?P<secret> [\w!@\#$%^&*+/=?~.-]{8,100} ) (?: [\\"'`;\r\n] | $ )
        # Variables, hashes, and words that describe a password.
        unless: '(?i)["''=](?:[$%@]|pbkdf2|sha[0-9]|argon2|scrypt)|[=:].*(?:p[a4@]ss|pwd|secret)'
        min_entropy: 2.7
        shape: mixed
    examples:
      flagged: ['connect(user="app", password="w7<alnum:14>")', "DB_PASSWORD=w7<alnum:14>"]
      clean:
        - 'password = os.environ["DB_PASSWORD"]'
        - 'password: "$2b$12$<alnum:53>"'
        - '"password": "Passwort"'
        - 'NEW_PASSWORD = "new_password1"'

  - id: secret-signing-key
    title: Hard-coded secret key
    lens: security
    category: hard-coded-secret
    severity: medium
    confidence: medium
    cwe: [798, 321]
    summary: Whoever reads or guesses this key can forge the sessions or tokens that it signs, even if it is made of plain words.
    fix: Generate a random key, and read it from the environment or a secret store.
    except_paths: ["*.example", "*.sample", "*.template", "*.dist", "*.txt", ".github/"]
    keywords: [secret_key, jwt_secret, session_secret, cookie_secret, signing_key]
    match:
      secret:
        # A shorter word would be masked wherever it occurs, and is left to each language's rules.
        regex: |-
          (?x) (?: (?:SECRET_KEY|(?:JWT|SESSION|COOKIE)_SECRET|SIGNING_KEY) ["'\]]{0,2} [\ \t]{0,40} [=:] [\ \t]{0,40} ["']
                 | (?m:^) (?:ENV\ |export\ |[\ \t]*-\ )? (?:SECRET_KEY|(?:JWT|SESSION|COOKIE)_SECRET(?:_KEY)?)= )
          (?P<secret> [\w!@\#^&*+=?~-][\w!@\#$%^&*()+/=?~-]{11,199} ) (?: ["'\r\n] | $ )
        # The name of another setting.
        unless: '["''=][A-Z]+(?:_[A-Z]+)+["''\r\n]?$'
        min_entropy: 2.5
    examples:
      flagged: ['app.config["SECRET_KEY"] = "purple-monkey-<upper:6>"', "JWT_SECRET=purple-monkey-<upper:6>"]
      clean: ['SECRET_KEY = os.environ["SECRET_KEY"]', 'SECRET_KEY = "DJANGO_SECRET_KEY"', "JWT_SECRET=${JWT_SECRET_VALUE}"]
