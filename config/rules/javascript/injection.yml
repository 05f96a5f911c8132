rules:
  - id: js-request-command
    title: Request data in a shell command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request becomes part of a command that a shell runs, so the sender can run commands on the server.
    fix: Use `execFile` or `spawn` with an array of arguments.
    keywords: [child_process, shelljs, execa]
    match:
      flow:
        from: [request]
        sinks:
          - &shell { call: '(child_process|shelljs)\.exec(Sync)?|exec(Async|Promise|P)?|execa\.(execaC|c)ommand(Sync)?', arguments: [0] }
          - { call: 'child_process\.(spawn|execFile|fork)(Sync)?', arguments: [0] }
          - { call: 'child_process\.(spawn|execFile)(Sync)?', arguments: [1], with: 'shell:\s*true|[''"](/bin/)?(ba)?sh[''"],\s*\[\s*[''"]-c[''"],[^,]*\]' }
        sanitizers: &shell-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
          - name: '__dirname|process\.execPath|.*pid'
    examples:
      flagged:
        - import { exec as run } from "node:child_process"; run("ping " + req.query.host)
        - import * as cp from "child_process"; cp.exec(req.body.command)
        - require("child_process").exec(req.body.command)
        - child_process.spawn("sh", ["-c", `ping ${req.query.host}`])
        - const exec = util.promisify(require("child_process").exec); exec("ls " + event.queryStringParameters.dir)
      clean:
        - child_process.execFile("ping", [req.query.host])

  - id: js-shell-injection
    title: Variable formatted into a shell command
    lens: security
    category: command-injection
    severity: medium
    confidence: medium
    cwe: [78]
    summary: A shell runs a command that is built from an unquoted variable. A space in it breaks the command, and a `;` starts another.
    fix: Use `execFile` or `spawn` with an array of arguments.
    keywords: [child_process exec, shelljs exec]
    match:
      flow:
        built_after: '\S'
        sinks: [*shell]
        sanitizers: *shell-sanitizers
    examples:
      flagged:
        - const { exec } = require("child_process"); exec(`git clone ${url}`)
        - const cp = require("child_process"); cp.execSync("ping " + host + " -c 1")
      clean:
        - child_process.execFile("git", ["clone", url])
        - child_process.execSync(`git checkout ${MAIN_BRANCH}`)
        - require("child_process"); pattern.exec("a" + line)

  - id: js-request-executed
    title: Outside data run as code
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [95]
    summary: Data from the request or the page's address is evaluated as JavaScript, so its sender can run any code. The `vm` module is no sandbox.
    fix: Parse the data with `JSON.parse` or `Number`, or look the action up in a fixed table.
    keywords: [eval(, new function(, runin, vm script, compilefunction]
    match:
      flow:
        from: [request, browser]
        sinks:
          - { call: '((window|global|globalThis)\.)?eval|vm\.(runIn(New|This)?Context|Script|compileFunction)|safe-eval', arguments: [0] }
          - { call: Function, arguments: [any] }
        sanitizers: [{ call: 'JSON\.stringify' }]
    examples:
      flagged:
        - const total = eval(req.body.formula)
        - vm.runInNewContext(`(${req.query.code})`)
        - const { rule } = ctx.request.body; new Function("row", "return " + rule)
      clean: ['eval("require"); use(req.body)', "vm.runInNewContext(script, { input: req.body })"]

  - id: js-request-module
    title: Request data chooses a module to load
    lens: security
    category: code-injection
    severity: high
    confidence: high
    cwe: [829]
    summary: The sender can load any script or JSON file on the server, including one that they uploaded.
    fix: Look the module up in a fixed table.
    keywords: [req. require(, req. import(]
    match:
      flow:
        from: [request]
        sinks: [{ call: require|import, arguments: [0] }]
    examples:
      flagged: ['require("./plugins/" + req.params.name)']
      clean: ["require(PLUGINS[req.params.name])"]

  - id: js-request-template
    title: Request data compiled as a template
    lens: security
    category: template-injection
    severity: critical
    confidence: high
    cwe: [1336]
    summary: The sender writes part of the template's source, and a template can run code on the server.
    fix: Keep the template constant, and pass the data as its variables.
    keywords: [ejs, pug, jade, handlebars, nunjucks, .template(, lodash template]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(?i)(ejs|pug|jade|handlebars|dot)\.(render|compile|template)|.*\.renderString|nunjucks\.compile|(_|lodash|underscore)[./]template', arguments: [0] }
    examples:
      flagged: ['ejs.render("<h1>" + req.query.title + "</h1>")']
      clean: ['ejs.render("<h1><%= title %></h1>", { title: req.query.title })']

  - id: js-request-deserialized
    title: Request data given to an unsafe deserializer
    lens: security
    category: unsafe-deserialization
    severity: critical
    confidence: high
    cwe: [502]
    summary: This library revives functions from its input, so the sender can run code on the server.
    fix: Use `JSON.parse`.
    keywords: [node-serialize, serialize-to-js, funcster, cryo]
    match:
      flow:
        from: [request]
        sinks: [{ call: 'node-serialize\.unserialize|serialize-to-js\.deserialize|funcster\.deepDeserialize|cryo\.parse', arguments: [0] }]
    examples:
      flagged: ['const s = require("node-serialize"); s.unserialize(Buffer.from(req.cookies.cart, "base64").toString())']
      clean: ['const s = require("node-serialize"); s.serialize(req.body)']

  - id: js-request-xml-entities
    title: Request XML parsed with external entities
    lens: security
    category: xml-external-entities
    severity: high
    confidence: high
    cwe: [611]
    summary: With `noent`, the parser replaces entities, so the sender can read the server's files.
    fix: Remove the `noent` option.
    keywords: [noent parsexml]
    match:
      flow:
        from: [request]
        sinks: [{ call: '(.*\.)?parseXml(String|Async)?', arguments: [0], with: '\bnoent:\s*true' }]
    examples:
      flagged: ["libxml.parseXml(req.files.feed.data.toString(), { noent: true })"]
      clean: ["libxml.parseXml(req.body, { noent: false })"]

  - id: js-request-regex
    title: Request data compiled as a regular expression
    lens: security
    category: denial-of-service
    severity: medium
    confidence: high
    cwe: [1333]
    summary: The sender can supply a pattern that backtracks for hours, and it blocks every other request meanwhile.
    fix: Escape the text with `RegExp.escape`, or search with `includes`.
    keywords: [req regexp(, ctx regexp(]
    match:
      flow:
        from: [request]
        sinks: [{ call: RegExp, arguments: [0] }]
        sanitizers: [{ call: '.*\.replace(All)?', with: '\\\$[&1]' }]
    examples:
      flagged: ['new RegExp(req.query.q, "i")']
      clean: ["new RegExp(escapeRegExp(req.query.q))", 'new RegExp(req.query.q.replace(/[.*+?]/g, "\\$&"))']

  - id: js-prototype-pollution
    title: Request data chooses a nested property to write
    lens: security
    category: prototype-pollution
    severity: high
    confidence: medium
    cwe: [1321]
    summary: With `__proto__` as the outer key, this writes to `Object.prototype`, and so changes every object in the process.
    fix: Keep the entries in a `Map`, or in an object made by `Object.create(null)`.
    keywords: ["req ][", "ctx ]["]
    match:
      # Flow rules do not look into the target of an assignment.
      syntax:
        utils:
          request: { regex: '^(ctx\.)?req(uest)?\.(body|query|params)\b' }
          handler: { any: [{ kind: program }, { kind: statement_block, inside: { has: { field: parameters, kind: formal_parameters } } }] }
        rule:
          all:
            - pattern: $OBJECT[$OUTER][$INNER] = $NEW
            - not: { inside: { stopBy: end, kind: program, regex: '__proto__|hasOwn|Object\.create\(null' } }
            - any:
                - has: { field: left, has: { field: object, has: { field: index, matches: request } } }
                - inside:
                    stopBy: end
                    matches: handler
                    has:
                      has:
                        kind: variable_declarator
                        all:
                          - has: { field: value, matches: request }
                          - has: { field: name, any: [{ pattern: $OUTER }, { has: { pattern: $OUTER } }] }
        constraints:
          INNER: { not: { any: [{ kind: string }, { kind: number }] } }
    examples:
      flagged: ["const { group, key, value } = req.body; settings[group][key] = value"]
      clean:
        - settings[req.user.id][req.body.key] = req.body.value
        - function f(req) { const { group, key } = req.body; if (group === "__proto__") return; settings[group][key] = 1 }
