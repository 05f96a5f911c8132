rules:
  - id: python-request-command
    title: Request data in a shell command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request becomes part of a command that a shell runs, so the sender can run commands on the server.
    fix: Pass a list of arguments to `subprocess.run` without `shell=True`, or wrap each value in `shlex.quote`.
    keywords: [os system, popen, shell true, getoutput, getstatusoutput, subprocess_shell, exec_command, subprocess sh -c]
    if_file: &shell 'os\.system|import .*\bsystem\b|(?i:popen)|shell\s*=\s*True|get(status)?output|subprocess_shell|exec_command|[''"]-c[''"]'
    match:
      flow:
        from: [request, url]
        sinks: &shell-sinks
          - { call: 'os\.(system|popen[234]?)|(subprocess|commands)\.get(status)?output|asyncio\.create_subprocess_shell|.*\.exec_command', arguments: [0, cmd, command] }
          - syntax: { rule: { kind: list, regex: '^\[\s*.(/[\w/]+/)?(ba|z)?sh.,\s*.-c.,', has: { nthChild: 3, pattern: $VALUE } } }
          - call: 'subprocess\.(run|call|check_call|check_output|Popen)'
            arguments: [0, args]
            with: 'shell\s*=\s*True'
        sanitizers: &shell-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
          - { name: 'sys\.executable|.*pid' }
          - { call: '.*pid|tempfile\.\w+' }
          # Quoted for the shell by hand.
          - { call: '.*\.replace', with: '\.replace\("''", "''' }
    examples:
      flagged:
        - |
          import subprocess as sp
          host = request.args.get("host")
          sp.run(f"ping {host}", shell=True)
        - subprocess.run(["sh", "-c", "dig " + request.form["name"]])
        - |
          class Pages(BaseHTTPRequestHandler):
              def do_GET(self):
                  os.popen("host " + parse_qs(self.path)["name"][0])
      clean:
        - os.system("ping " + shlex.quote(request.args["host"]))

  - id: python-shell-injection
    title: Variable formatted into a shell command
    lens: security
    category: command-injection
    severity: medium
    confidence: medium
    cwe: [78]
    summary: A shell runs a command that is built from an unquoted variable. A space in it breaks the command, and a `;` starts another.
    fix: Pass a list of arguments to `subprocess.run` without `shell=True`, or wrap each value in `shlex.quote`.
    keywords: [os system, popen, shell true, getoutput, getstatusoutput, subprocess_shell, exec_command, subprocess sh -c]
    if_file: *shell
    match:
      flow:
        built_after: '\S'
        sinks: *shell-sinks
        sanitizers: *shell-sanitizers
    examples:
      flagged:
        - os.system("ping -c 1 " + host)
        - subprocess.run(f"tar xf {archive}", shell=True)
        - os.popen("grep %s %s" % (word, path))
        - subprocess.call("rm {path}".format(path=path), shell=True)
      clean:
        - os.system("make " + "clean")
        - os.system("hg update -C %d" % revision)
        - os.popen(compiler + " --version")
        - subprocess.run(["tar", "xf", f"{name}.tar"])
        - subprocess.run(f"{TAR} xf {shlex.quote(archive)}", shell=True)

  - id: python-request-executed
    title: Request data run as code
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [94, 95]
    summary: Data from the request is evaluated as Python, which lets the sender run code on the server.
    fix: Parse the data with `json.loads` or `ast.literal_eval`.
    keywords: [eval(, exec(, execfile(]
    match:
      flow:
        from: [request, url]
        sinks: [{ call: '(builtins\.)?(eval|exec|execfile)|.*ImageMath\.eval', arguments: [0] }]
        propagators: [{ call: compile }]
    examples:
      flagged:
        - eval(request.args["formula"])
        - |
          @app.get("/sum")
          def total(formula: str):
              exec("result = " + formula)
      clean:
        - ast.literal_eval(request.args["formula"])
        - model.eval(request.json)

  - id: python-request-module
    title: Request data chooses a module to load
    lens: security
    category: code-injection
    severity: high
    confidence: medium
    cwe: [470, 94]
    summary: The sender can import any module on the server, and so run its code.
    fix: Look the module up in a fixed table.
    keywords: [import_module( request., __import__( request.]
    match:
      flow:
        from: [request]
        harmless_after: '\.$'
        sinks: [{ call: 'importlib\.import_module|__import__', arguments: [0] }]
    examples:
      flagged:
        - importlib.import_module(request.args["plugin"])
      clean:
        - importlib.import_module(PLUGINS[request.args["plugin"]])

  - id: python-argument-evaluated
    title: Argument evaluated as code
    lens: security
    category: code-injection
    severity: medium
    confidence: low
    cwe: [94, 95]
    summary: The function evaluates what it is given as Python, so any caller that passes outside text lets its author run code.
    fix: Parse the text with `json.loads` or `ast.literal_eval`.
    keywords: [eval(]
    match:
      flow:
        sources: [{ parameter: '^\w' }, { call: input }]
        sinks: [{ call: eval, arguments: [0], unless: ',' }]
    examples:
      flagged:
        - |
          def calculate(formula):
              return eval(formula)
      clean:
        - |
          def calculate(formula):
              return eval("1 + 1")

  - id: python-request-template
    title: Request data compiled as a template
    lens: security
    category: template-injection
    severity: critical
    confidence: high
    cwe: [1336, 94]
    summary: Data from the request becomes part of the source of a template, whose expressions can run code on the server.
    fix: Keep the template fixed, and pass the data to it as a variable.
    keywords: [render_template_string, from_string, template(]
    match:
      flow:
        from: [request, url]
        sinks:
          - call: &templates '(.*\.)?render_template_string|(jinja2|mako\.template|django\.template|tornado\.template)\.(\w+\.)?Template|Template|bottle\.(template|SimpleTemplate)|(?i:.*(env|jinja|engine).*)\.from_string'
            arguments: [0, source, text]
            # One that is compiled and dropped is only being checked.
            syntax: { rule: { kind: call, not: { regex: '^Template\(', inside: { kind: expression_statement } } } }
        # A form holds what was sent, but its own methods do not return it.
        sanitizers: &form-methods [{ call: 'form\.\w+', with: '\(\)$' }]
    examples:
      flagged:
        - render_template_string(f"Hello {request.args['name']}")
        - |
          from jinja2 import Template
          page = "<h1>%s</h1>" % request.url
          Template(page).render()
      clean:
        - render_template_string("Hello {{ name }}", name=request.args["name"])
        - Template(request.form["source"])
        - |
          from string import Template
          Template(request.args["text"]).substitute(values)

  - id: python-template-injection
    title: Variable formatted into the source of a template
    lens: security
    category: template-injection
    severity: medium
    confidence: medium
    cwe: [1336, 94]
    summary: The value is neither escaped nor kept apart from the template, so `{{ }}` in it runs on the server.
    fix: Keep the template fixed, and pass the value to it as a variable.
    keywords: [render_template_string, from_string]
    match:
      flow:
        built_after: '\S'
        text: '<\w+[ >]'
        sinks: [{ call: *templates, arguments: [0, source] }]
        sanitizers: *form-methods
    examples:
      flagged:
        - render_template_string("<p>" + note.text + "</p>")
      clean:
        - render_template_string(HEADER + "<p>{{ text }}</p>", text=note.text)

  - id: python-request-regex
    title: Request data compiled as a regular expression
    lens: security
    category: regex-injection
    severity: medium
    confidence: high
    cwe: [1333, 400]
    summary: The sender can supply a pattern that takes hours to match, and so hold a worker.
    fix: Wrap the value in `re.escape`.
    keywords: [re.compile request, re.match request, re.search request, re.find request, re.sub request, re.fullmatch request]
    match:
      flow:
        from: [request]
        sinks: [{ call: 're\.(compile|match|fullmatch|search|findall|finditer|subn?|split)', arguments: [0, pattern] }]
    examples:
      flagged:
        - re.search(request.args["q"], text)
      clean:
        - re.search(re.escape(request.args["q"]), text)

  - id: python-regex-backtracking
    title: Regular expression with a repeat inside a repeat
    lens: security
    category: regex-denial-of-service
    severity: medium
    confidence: medium
    cwe: [1333, 400]
    summary: A group that only repeats is itself repeated, so a text that nearly matches takes exponential time.
    fix: Remove one of the two repeats.
    keywords: [re. )+, re. )*]
    match:
      text:
        regex: '(re\.\w+\(\s*|(?i:pattern|regex|_re)\w*\s*=\s*)r?[''"]([^\n]*?[^\\\n])?\((\?:)?\(?(\[[^\]\n]+\]|\\[wdsS]|[\w.])\)?[+*](\\s[?*]|.\?)?\)[+*][^+\n]'
    examples:
      flagged:
        - re.match(r"^([a-z]+)*$", name)
      clean:
        - re.match(r"^([a-z]+,)*$", name)

  - id: python-request-program
    title: Request data chooses the program to run
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: The whole command line comes from the request, so the sender can run any program on the server.
    fix: Choose the program from a fixed table, and pass request data only as its arguments.
    keywords: [subprocess request.]
    match:
      flow:
        from: [request]
        harmless_after: '.'
        sinks: [{ call: 'subprocess\.(run|call|check_call|check_output|Popen)', arguments: [0, args], unless: 'shell\s*=\s*True' }]
        sanitizers:
          - syntax: { rule: { any: [{ kind: list }, { kind: tuple }] } }
          - { call: '.*\.(append|extend|insert)', arguments: [any] }
          - syntax: { rule: { kind: binary_operator, regex: '^\[' } }
    examples:
      flagged:
        - subprocess.run(request.args["line"].split())
      clean:
        - subprocess.run(["ping", request.args["host"]])
        - |
          line = ["ping"]
          line.append(request.args["host"])
          subprocess.run(line)

  - id: python-request-format
    title: Request data used as a format string
    lens: security
    category: format-string
    severity: medium
    confidence: medium
    cwe: [134]
    summary: A field such as `{0.__init__.__globals__}` lets the sender read whatever the arguments can reach, secrets included.
    fix: Keep the format string fixed, or use `string.Template`.
    keywords: [.format( request.]
    if_file: '[\w)\]]\.format(_map)?\('
    match:
      flow:
        from: [request]
        sinks: [{ call: '\w+\.format(_map)?|.*request\..*\.format', arguments: [receiver], syntax: { rule: { kind: call, not: { inside: { kind: expression_statement } } } } }]
        text: '^_$'
    examples:
      flagged:
        - |
          greeting = request.args["greeting"]
          text = greeting.format(user)
      clean:
        - '''{} {}''.format(request.args["greeting"], user)'

  - id: python-request-command-helper
    title: Request data in a command line that a helper runs
    lens: security
    category: command-injection
    severity: high
    confidence: medium
    cwe: [78]
    summary: Data from the request is joined into one command line. If the helper gives that to a shell, the sender can run commands on the server.
    fix: Pass a list of arguments, or wrap each value in `shlex.quote`.
    keywords: [_cmd(, _command(, shell(]
    match:
      flow:
        from: [request]
        text: '^[\w./]+ '
        sinks: [{ call: '(.*\.)?_?(run|exec|execute)_(os_|shell_|system_)?(cmd|command|shell)|(.*\.)?shell', arguments: [0] }]
        sanitizers: *shell-sanitizers
    examples:
      flagged:
        - tools.run_cmd("dig " + request.args["name"])
      clean:
        - tools.run_cmd(["dig", request.args["name"]])

  - id: python-argument-command
    title: Argument run by a shell
    lens: security
    category: command-injection
    severity: low
    confidence: low
    cwe: [78]
    summary: The function hands its argument to a shell as it is, so any caller that puts outside text in it lets its author run commands.
    fix: Take a list of arguments, and pass it to `subprocess.run` without `shell=True`.
    except_paths: &tooling [setup.py, scripts/, tools/, bin/, ci/, docs/, management/]
    keywords: [os system, popen, shell true, getoutput]
    if_file: *shell
    match:
      flow:
        sources: &arguments [{ parameter: '^\w', function: 'def [a-z]', uncalled: true }]
        text: '^_$'
        sinks: *shell-sinks
        sanitizers: *shell-sanitizers
    examples:
      flagged:
        - |
          def run(line):
              return subprocess.check_output(line, shell=True)
      clean:
        - |
          def run(line):
              return subprocess.check_output(line, shell=True)
          run("make")

  - id: python-argument-template
    title: Argument rendered as a template
    lens: security
    category: template-injection
    severity: medium
    confidence: low
    cwe: [1336, 94]
    summary: The function compiles its argument outside a sandbox, so any caller that passes a user's text lets them run code.
    fix: Pass the text as a variable of a fixed template, or use Jinja's `SandboxedEnvironment`.
    except_paths: *tooling
    keywords: [render_template_string, jinja2 template(, mako template(]
    match:
      flow:
        sources: *arguments
        sinks: [{ call: '(flask\.)?render_template_string|(jinja2|mako\.template)\.Template', arguments: [0, source] }]
    examples:
      flagged:
        - |
          def preview(source):
              return jinja2.Template(source).render()
      clean:
        - |
          def preview(name):
              return jinja2.Template(GREETING).render(name=name)
