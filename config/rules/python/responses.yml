rules:
  - id: python-request-response
    title: Request data in a page, unescaped
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: medium
    cwe: [79]
    summary: Data from the request is sent back as HTML, so a crafted link or form runs script in the visitor's browser.
    fix: Render a template that escapes it, or wrap it in `html.escape`.
    keywords: [httpresponse, htmlresponse, make_response, markup, mark_safe, handler self.write, text/html, flask response(, route( request.]
    match:
      flow:
        from: [request, url]
        sinks:
          - call: '(.*\.)?(HttpResponse(BadRequest|NotFound|Forbidden)?|HTMLResponse|make_response|Markup|mark_safe|SafeString)|(flask|pyramid\.response)\.Response|self\.(write|finish)'
            arguments: [0, content]
            unless: '(content_type|mimetype)\s*=\s*([^''"\s]|.(application|image|text/[^h]))'
            syntax: { rule: { kind: call, not: { inside: { kind: attribute, regex: '\.(unescape|striptags)$' } } } }
          - { call: '.*Response', arguments: [0, text, body, content], with: 'text/html' }
          - syntax: { rule: { kind: return_statement, regex: '^return request\.(args|form|values)(\[|\.get\()', has: { pattern: $VALUE }, inside: { stopBy: end, kind: decorated_definition, regex: '^@[\w.]*route\(' } } }
          - syntax:
              rule:
                kind: return_statement
                has: { kind: identifier, all: [{ pattern: $VALUE }, { pattern: $NAME }] }
                follows: { stopBy: end, has: { kind: assignment, regex: '^\w+\s*=\s*request\.(args|form|values)(\[|\.get\()', has: { field: left, pattern: $NAME } } }
            within: { rule: { kind: function_definition, follows: { stopBy: end, kind: decorator, regex: '^@[\w.]*route\(' } } }
        sanitizers: &html-sanitizers
          - call: '(?i).*(escape|sanitiz|bleach|clean_html|strip_tags).*'
            unless: unescape
          - call: '.*Markup\(\)\.format|.*\.urlencode'
          - assign: '.*\.headers\[\]'
          # A dictionary is sent as JSON.
          - syntax:
              rule:
                any: [{ kind: dictionary }, { kind: dictionary_comprehension }]
                not: { inside: { kind: binary_operator } }
    examples:
      flagged:
        - HttpResponse("Hello " + request.GET["name"])
        - |
          @app.route("/echo")
          def echo():
              text = request.args.get("text")
              return text
        - |
          class Page(RequestHandler):
              def get(self):
                  self.write(self.get_argument("q"))
      clean:
        - HttpResponse("Hello " + escape(request.GET["name"]))
        - HttpResponse(request.body, content_type="text/plain")
        - 'make_response({"name": request.args["name"]})'

  - id: python-request-returned
    title: Request data in the text that a route returns
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: medium
    cwe: [79]
    summary: Flask and Bottle send a returned string as HTML, so a crafted link or form runs script in the visitor's browser.
    fix: Render a template that escapes it, or wrap it in `markupsafe.escape`.
    keywords: [route( return, bottle return, errorhandler return, htmlresponse return]
    match:
      flow:
        from: [request]
        text: '[^_]'
        sinks:
          - unless: 'text/plain|application/'
            syntax:
              rule:
                kind: return_statement
                has: { pattern: $VALUE }
                inside:
                  stopBy: { kind: function_definition }
                  kind: function_definition
                  follows: { stopBy: end, kind: decorator, regex: '^@(([\w.]+\.)?(route|errorhandler)|get|post)\(|response_class\s*=\s*HTMLResponse' }
        sanitizers: *html-sanitizers
    examples:
      flagged:
        - |
          @app.route("/hello/<name>")
          def hello(name):
              return f"Hello {name}"
      clean:
        - |
          @app.route("/hello/<name>")
          def hello(name):
              return {"greeting": f"Hello {name}"}
        - |
          @app.route("/hello/<name>")
          def hello(name):
              return render_template("hello.html", name=name)

  - id: python-request-html
    title: Request data joined into HTML
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: medium
    cwe: [79]
    summary: Data from the request is put between tags as it came, so a crafted link or form runs script in the visitor's browser.
    fix: Render a template that escapes it, or wrap it in `html.escape`.
    keywords: [</ request, <br request, </ fastapi]
    match:
      flow:
        from: [request]
        text: '(?i)</?(html|body|div|span|p|a|b|i|h[1-6]|li|td|pre|br|img|input|script|strong|title|form)[\s/>]'
        sinks:
          - syntax: { rule: { kind: return_statement, has: { pattern: $VALUE } } }
          - { call: '.*(Response|\.write)', arguments: [0, text, body, content] }
        sanitizers: *html-sanitizers
    examples:
      flagged:
        - |
          @app.get("/hello", response_class=HTMLResponse)
          def hello(name: str, request: Request):
              return f"<h1>{name}</h1>"
      clean:
        - |
          def hello():
              return "<h1>%s</h1>" % html.escape(request.args["name"])

  - id: python-html-marked-safe
    title: Field formatted into HTML that is sent as it is
    lens: security
    category: cross-site-scripting
    severity: medium
    confidence: low
    cwe: [79]
    summary: A field is put between tags without escaping, so markup that a user stored in it runs in the browsers of others.
    fix: Build the markup with `format_html` or `Markup.format`, which escape their arguments.
    keywords: [mark_safe <, markup( <, httpresponse( </, htmlresponse( <, make_response( </, route( </]
    match:
      flow:
        sources:
          - name: '.*\.(\w*name|title|subject|text|body|content|comment|message|description|bio|email)'
          - { name: '\w+\[\]', with: '\[.(\w*name|title|subject|text|body|content|comment|message|description|bio|email).\]$|^(row|r|comment|post|user|message)\[[1-9]\]$' }
        text: '</?[a-z]\w*[\s/>]'
        sinks:
          - { call: '(.*\.)?(mark_safe|Markup|HttpResponse|HTMLResponse|make_response)', arguments: [0, content] }
          - syntax: { rule: { kind: return_statement, has: { pattern: $VALUE } } }
            within: { rule: { kind: function_definition, follows: { stopBy: end, kind: decorator, regex: '^@([\w.]+\.)?route\(' } } }
        sanitizers: *html-sanitizers
    examples:
      flagged:
        - mark_safe(f"<b>{user.name}</b>")
        - |
          @app.route("/")
          def wall():
              return "".join(f"<li>{row['text']}</li>" for row in rows())
      clean:
        - mark_safe(f"<b>{escape(user.name)}</b>")

  - id: python-autoescape-off
    title: Templates rendered with escaping switched off
    lens: security
    category: cross-site-scripting
    severity: medium
    confidence: medium
    cwe: [79]
    summary: Every variable is written into the page as it is, so any that a user controls can run script.
    fix: Switch `autoescape` on, and mark single values as safe.
    keywords: [autoescape false, autoescape none]
    match:
      syntax:
        rule:
          any: [{ kind: keyword_argument }, { kind: pair }, { kind: assignment }]
          regex: '^([\w.]*env\.|[''"])?autoescape.?\s*[=:]\s*(False|None)$'
          not: { inside: { stopBy: end, kind: call, has: { field: function, regex: 'Context$|Engine$' } } }
    examples:
      flagged:
        - setup(app, loader=loader, autoescape=False)
      clean:
        - Environment(autoescape=True)
        - Context(values, autoescape=False)

  - id: python-traceback-sent
    title: Stack trace or settings sent to the client
    lens: security
    category: information-exposure
    severity: medium
    confidence: high
    cwe: [209, 200]
    summary: The response shows the server's paths, code or settings to whoever asks.
    fix: Log the details, and answer with a fixed message.
    keywords: [format_exc, format_tb, (os.environ), os.environ.items, app.config), app.config.items, secret_key return]
    match:
      flow:
        sources:
          - call: 'traceback\.format_(exc|exception|tb)'
          - { call: 'dict|str|.*\.items', with: '^\w+\((os\.environ|\w*app\.config)\)$|^(os\.environ|\w*app\.config)\.items' }
          - syntax: { rule: { any: [{ kind: attribute }, { kind: subscript }], regex: '^(settings\.SECRET_KEY|\w*app\.(secret_key|config\[.SECRET_KEY.\]))$', inside: { kind: pair } } }
        sinks:
          - { call: '(.*\.)?(jsonify|make_response|\w*Response|json_response|render_template|HTTPException|abort)|self\.wfile\.write', arguments: [any] }
          - syntax:
              rule:
                kind: return_statement
                has: { pattern: $VALUE }
                inside:
                  stopBy: end
                  kind: decorated_definition
                  has: { kind: decorator, regex: '^@[\w.]+\.(route|get|post|put|delete|errorhandler)\(' }
    examples:
      flagged:
        - 'jsonify({"error": traceback.format_exc()})'
        - 'jsonify({key: str(value) for key, value in app.config.items()})'
      clean:
        - log.error(traceback.format_exc())

  - id: python-exception-sent
    title: Text of any exception sent to the client
    lens: security
    category: information-exposure
    severity: low
    confidence: medium
    cwe: [209]
    summary: The message of an unexpected error can show queries, paths or credentials. Only the first such handler of a file is listed.
    fix: Log the exception, and answer with a fixed message.
    keywords: [except str(e jsonify, except str(e response, except str(e httpexception, except route( return]
    match:
      text:
        regex: '\A(?s:.*?)except Exception as \w+:[ \t]*\r?\n(?:[^\n]*\n){0,3}?[ \t]+(?P<at>(?:return (?:jsonify|\w*Response|make_response)|raise HTTPException)\((?:[^\n]*[{(,]\s*\n)?[^\n]*str\((?:e|ex|exc|err|error)\)|return [^\n]*(?:str\((?:e|ex|exc|err)\)|\{(?:e|ex|exc|err)\})[^\n]*,\s*[45]0\d\b)'
    examples:
      flagged:
        - |
          try:
              save()
          except Exception as e:
              return jsonify({"error": str(e)}), 500
      clean:
        - |
          try:
              save()
          except Invalid as e:
              return JsonResponse({"error": str(e)})

  - id: python-mass-assignment
    title: Every field of the request copied to a record
    lens: security
    category: mass-assignment
    severity: high
    confidence: medium
    cwe: [915]
    summary: The sender chooses which fields are set, including those such as `is_admin` that no form shows.
    fix: Copy only the fields that may be changed, by name.
    keywords: [(** request., setattr request., __dict__.update request., setattr dict @]
    if_file: '([A-Z]\w*|\.create\w*|\.update)\(([^()]*,)?\s*\*\*([^k]|k[^w])|setattr\(|__dict__\.update'
    match:
      flow:
        sources:
          - name: '(.*\.)?request\.(json|form|data|POST|values)'
          - call: '(.*\.)?request\.(get_json|json|post)'
          - { call: 'json\.loads', with: 'request\.(body|data)' }
          - { parameter: '^\w+\s*:\s*[dD]ict\b', function: '@[\w.]+\.(post|put|patch)\(', unless: Depends }
        sinks:
          - syntax:
              rule:
                kind: dictionary_splat
                has: { pattern: $VALUE }
                inside:
                  kind: argument_list
                  follows: { regex: '^(models\.)?[A-Z]\w*$|\.(create|update|create_user)$', not: { regex: '(Schema|Form|FormSet|Request|Serializer|Create|Update|In|Params|Command)$' } }
          - { call: setattr, arguments: [1] }
          - { call: '.*\.__dict__\.update', arguments: [0] }
        sanitizers:
          - { name: '.*\[\]' }
          - { call: '.*\.(get|pop|getlist)' }
          - syntax: { rule: { kind: dictionary_comprehension } }
    examples:
      flagged:
        - User(**request.get_json())
        - |
          for key, value in request.json.items():
              setattr(user, key, value)
      clean:
        - |
          fields = {"name": request.json["name"]}
          User(**fields)
        - |
          for key, value in request.json.items():
              if key in EDITABLE:
                  setattr(user, key, value)
