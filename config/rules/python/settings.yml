rules:
  - id: python-debug-mode
    title: Debug mode switched on
    lens: security
    category: debug-mode
    severity: medium
    confidence: high
    cwe: [489, 215]
    summary: An error shows the visitor code and settings, and Flask's debugger offers a console that runs code.
    fix: Take the setting from the environment, and default to off.
    except_paths: &local-settings ["dev.py", "devel*.py", "*_dev.py", "local*.py", "*_local.py", "test*.py", "test*/"]
    keywords: [debug true]
    if_file: '(?i:debug(ger)?).{0,3}\s*[=:]\s*True'
    match:
      syntax:
        rule:
          any:
            - kind: keyword_argument
              regex: '^(debug|DEBUG|use_debugger)\s*=\s*True$'
              inside:
                kind: argument_list
                follows: { regex: '(?i)(app\w*(\(\))?|socketio|bottle|server)\.run$|^run(_simple)?$|(FastAPI|Starlette|Application)$|config\.(update|from_mapping)$' }
            - kind: pair
              regex: '^.debug.:\s*True$'
              inside: { regex: 'cookie_secret|template_path|static_path' }
            - kind: assignment
              regex: '^(app\w*\.debug|\w+\.config\[.DEBUG.\])\s*=\s*True$'
          not: &development
            inside:
              stopBy: end
              any:
                - { kind: class_definition, has: { field: name, regex: '(?i)dev|test|local' } }
                - { kind: if_statement, has: { field: condition, not: { regex: __main__ } } }
    examples:
      flagged:
        - app.run(host="0.0.0.0", debug=True)
        - app.config["DEBUG"] = True
      clean:
        - app.run(debug=settings.debug)
        - |
          if is_local:
              app.debug = True

  - id: python-debug-setting
    title: Debug mode switched on in the settings
    lens: security
    category: debug-mode
    severity: medium
    confidence: high
    cwe: [489, 215]
    summary: An error shows the visitor a stack trace, with source code and settings.
    fix: Take `DEBUG` from the environment, and default to off.
    paths: ["*settings*.py", "**/settings/*.py", "*config*.py", "**/config/*.py"]
    except_paths: *local-settings
    keywords: [debug true]
    match:
      syntax:
        rule: { kind: assignment, regex: '^DEBUG\s*(:\s*bool\s*)?=\s*(True$|.*(getenv|environ\.get|env\.bool|config)\([^,]+,\s*(default\s*=\s*)?[''"]?(True|true|1)\b)', not: *development }
    examples:
      path: shop/settings.py
      flagged:
        - DEBUG = True
        - DEBUG = env.bool("DEBUG", default=True)
      clean:
        - |
          class DevelopmentConfig:
              DEBUG = True

  - id: python-any-host
    title: Any `Host` header accepted
    lens: security
    category: insecure-configuration
    severity: low
    confidence: high
    cwe: [644, 16]
    summary: Links that Django builds, such as those that reset a password, point to whatever host the sender names.
    fix: List the names of the site in `ALLOWED_HOSTS`.
    except_paths: *local-settings
    keywords: [allowed_hosts *]
    match:
      syntax:
        rule: { kind: assignment, regex: '^ALLOWED_HOSTS\s*=\s*\[[^\]]*[''"]\*[''"]', not: *development }
    examples:
      flagged:
        - ALLOWED_HOSTS = ["*"]
      clean:
        - ALLOWED_HOSTS = ["shop.internal"]

  - id: python-csrf-off
    title: CSRF protection switched off
    lens: security
    category: cross-site-request-forgery
    severity: medium
    confidence: high
    cwe: [352]
    summary: Another site can submit forms here with the cookies of a visitor who is signed in.
    fix: Switch the protection on, and send the token with each form.
    except_paths: *local-settings
    keywords: [csrf_enabled false, xsrf_cookies false, sessionmiddleware]
    match:
      syntax:
        rule:
          any:
            - any: [{ kind: assignment }, { kind: keyword_argument }, { kind: pair }]
              regex: '^([\w.]+\[)?[''"]?((WTF_)?CSRF_ENABLED|xsrf_cookies)[''"]?\]?\s*[=:]\s*False$'
              # On the class of one handler, it is an exemption.
              not: { inside: { stopBy: end, kind: class_definition, has: { field: name, not: { regex: 'Config|Settings' } } } }
            - kind: assignment
              all:
                - has: { field: left, regex: '^MIDDLEWARE(_CLASSES)?$' }
                - has: { field: right, has: { kind: string, regex: 'django\.contrib\.sessions' } }
                - not: { has: { field: right, has: { kind: string, regex: '(?i)csrf' } } }
          not: *development
    examples:
      flagged:
        - app.config["WTF_CSRF_ENABLED"] = False
        - |
          MIDDLEWARE = [
              "django.contrib.sessions.middleware.SessionMiddleware",
              # "django.middleware.csrf.CsrfViewMiddleware",
          ]
      clean:
        - |
          class TestConfig:
              WTF_CSRF_ENABLED = False

  - id: python-csrf-exempt
    title: View that changes data exempt from the CSRF check
    lens: security
    category: cross-site-request-forgery
    severity: medium
    confidence: medium
    cwe: [352]
    summary: The view changes data and asks for no token or signature, so another site can submit to it from a visitor's browser.
    fix: Remove the exemption, and send the token with the request.
    keywords: [csrf exempt]
    match:
      syntax:
        rule:
          kind: decorator
          regex: '^@(csrf[_.]exempt|method_decorator\(csrf_exempt)'
          inside:
            all:
              - regex: 'login_required|request\.(user|session|COOKIES|POST|form)|current_user|session\['
              - regex: '\.(save|delete|create|update|commit|execute|set_password)\('
              - not: { has: { field: definition, has: { field: name, regex: '(?i)hook|callback|ipn|notif' } } }
              - not: { has: { kind: decorator, regex: '(?i)token|key|_auth\b' } }
    examples:
      flagged:
        - |
          @csrf_exempt
          def rename(request):
              request.user.name = request.POST["name"]
              request.user.save()
      clean:
        - |
          @csrf_exempt
          def webhook(request):
              verify(request).save()

  - id: python-cookie-setting
    title: Session cookie left unprotected
    lens: security
    category: insecure-cookie
    severity: low
    confidence: high
    cwe: [1004, 614]
    summary: Without `HttpOnly` a script can read the session, and without `Secure` it is sent over plain HTTP.
    fix: Set it to `True`.
    except_paths: *local-settings
    keywords: [session_cookie false]
    match:
      syntax:
        rule:
          any: [{ kind: assignment }, { kind: keyword_argument }]
          regex: '^([\w.]+\[.)?SESSION_COOKIE_(HTTPONLY|SECURE)(.\])?\s*=\s*False$'
          not: *development
    examples:
      flagged:
        - SESSION_COOKIE_HTTPONLY = False
      clean:
        - SESSION_COOKIE_SECURE = True

  - id: python-cookie-readable
    title: Credential in a cookie that scripts can read
    lens: security
    category: insecure-cookie
    severity: low
    confidence: medium
    cwe: [1004, 614]
    summary: The cookie lacks `HttpOnly`, so any script that gets into the page can steal it.
    fix: Pass `httponly=True` and `secure=True`.
    keywords: [set_cookie, cookiestorage, redisstorage]
    match:
      syntax:
        rule:
          kind: call
          any:
            - all:
                - has: { field: function, regex: '\.set_cookie$' }
                - has:
                    field: arguments
                    regex: '(?i)^\(\s*(key\s*=\s*)?[''"][\w-]*(sess|token|auth|jwt|sid|passw|user_?id)[\w-]*[''"]'
                    not: { regex: '(?i)httponly\s*=\s*[^F\s]|\*\*|[cx]srf|^[^,]*,\s*[''"]{2}' }
            - regex: '^\w+Storage\([^()]*httponly\s*=\s*False'
    examples:
      flagged:
        - response.set_cookie("session_id", value)
      clean:
        - response.set_cookie("session_id", value, httponly=True)
        - response.set_cookie("theme", value)

  - id: python-cors-credentials
    title: Any site may call with the credentials of a visitor
    lens: security
    category: insecure-cors
    severity: medium
    confidence: high
    cwe: [942]
    summary: Every origin is allowed together with cookies, so any page can read what a signed-in visitor can.
    fix: List the origins that are trusted.
    keywords: [_credentials true]
    match:
      syntax:
        rule:
          any:
            - kind: call
              has: { field: arguments, has: { regex: '^(allow|supports)_credentials\s*=\s*True$' } }
              any:
                - regex: 'origins.?\s*[=:]\s*\[?\s*[''"]\*[''"]'
                - { regex: '^(CORS|cross_origin)\(', not: { regex: origins } }
            - kind: assignment
              regex: '^CORS_(ALLOW_ALL_ORIGINS|ORIGIN_ALLOW_ALL)\s*=\s*True$'
              inside: { stopBy: end, kind: module, regex: 'CORS_ALLOW_CREDENTIALS\s*=\s*True' }
    examples:
      flagged:
        - CORS(app, supports_credentials=True)
        - app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_credentials=True)
      clean:
        - CORS(app, origins=[SITE], supports_credentials=True)

  - id: python-cors-reflected
    title: Any origin echoed as allowed
    lens: security
    category: insecure-cors
    severity: medium
    confidence: medium
    cwe: [942, 346]
    summary: The response allows whichever origin asks, so any page can read it.
    fix: Check the origin against a list before allowing it.
    keywords: [access-control-allow-origin]
    match:
      flow:
        from: [request]
        trust_checks: true
        sinks:
          - assign: '.*\[\]'
            with: '^[^=]*Access-Control-Allow-Origin'
            syntax: &always { rule: { any: [{ kind: assignment }, { kind: call }], not: { inside: { stopBy: end, kind: if_statement, has: { field: condition, regex: '(?i)allow|enable' } } } } }
          - { call: '.*\.(add|set|set_header|add_header)', arguments: [1], with: Access-Control-Allow-Origin, syntax: *always }
    examples:
      flagged:
        - response.headers["Access-Control-Allow-Origin"] = request.headers.get("Origin")
      clean:
        - |
          origin = request.headers["Origin"]
          if origin in TRUSTED:
              response.headers["Access-Control-Allow-Origin"] = origin

  - id: python-cors-any-origin
    title: Any site may read every response
    lens: security
    category: insecure-cors
    severity: low
    confidence: medium
    cwe: [942]
    summary: Every origin is allowed for the whole application, so any page can read what its visitor's network can reach without cookies.
    fix: List the origins that are trusted.
    except_paths: *local-settings
    keywords: [cors origins *, cors(app), cors_allow_all_origins, cors_origin_allow_all]
    match:
      syntax:
        rule:
          any:
            - { kind: call, regex: '(?s)^CORS\(app\)$|^(CORS\(|\w+\.add_middleware\(\s*CORS).*origins.?\s*[=:]\s*\[?\s*[''"]\*[''"]' }
            - { kind: assignment, regex: '^CORS_(ALLOW_ALL_ORIGINS|ORIGIN_ALLOW_ALL)\s*=\s*True$' }
          not: *development
    examples:
      flagged:
        - CORS(app, origins="*")
      clean:
        - CORS(app, origins=[SITE])

  - id: python-pickled-sessions
    title: Sessions stored as pickles
    lens: security
    category: unsafe-deserialization
    severity: medium
    confidence: high
    cwe: [502]
    summary: Whoever learns the secret key, or can write to the session store, can run code on the server.
    fix: Remove the setting, so that sessions are stored as JSON.
    keywords: [session_serializer pickle]
    match:
      text:
        regex: '(?m)^SESSION_SERIALIZER\s*=\s*[''"][\w.]*PickleSerializer'
    examples:
      flagged:
        - SESSION_SERIALIZER = "django.contrib.sessions.serializers.PickleSerializer"
      clean:
        - '# SESSION_SERIALIZER = "django.contrib.sessions.serializers.PickleSerializer"'

  - id: python-weak-hasher
    title: Fast hash chosen for passwords
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: high
    cwe: [916, 327, 328]
    summary: New passwords get the first scheme of the list, and billions of guesses a second can be tried against this one.
    fix: Put Argon2, bcrypt or scrypt first.
    except_paths: *local-settings
    keywords: [password_hashers, cryptcontext, generate_password_hash method]
    match:
      syntax:
        rule:
          any:
            - { kind: assignment, regex: '^PASSWORD_HASHERS\s*=\s*[\[(](\s|#[^\n]*\n)*[''"][\w.]+\.(Unsalted)?(MD5|SHA1|Crypt)PasswordHasher' }
            - { kind: call, regex: '^CryptContext\(\s*(schemes\s*=\s*)?\[\s*.(\w*md5|hex_|des_|plaintext)|^generate_password_hash\([^()]*method\s*=\s*.(md5|sha\d+|plain)\b' }
          not: *development
    examples:
      flagged:
        - PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
        - CryptContext(schemes=["md5_crypt"])
      clean:
        - CryptContext(schemes=["bcrypt", "md5_crypt"])
