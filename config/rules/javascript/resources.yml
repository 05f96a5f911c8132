# The sender chooses a file, a host, a destination or a record's fields.
rules:
  - id: js-request-path
    title: Request data in a file path
    lens: security
    category: path-traversal
    severity: high
    confidence: high
    cwe: [22]
    summary: With `../` in the value, the sender reaches files outside the intended folder. `path.join` does not prevent it.
    fix: Keep only `path.basename(name)`, or resolve the path and check that it starts with the folder. `sendFile` has a `root` option.
    keywords: [req file, req fs, ctx fs, event. fs, param fs, query fs, req stream, .download(, .mv(, res.render(]
    match:
      flow:
        from: [request]
        sinks:
          - &file { call: '(fs|fsp|fs/promises|fs-extra|graceful-fs)(\.promises)?\.((read|write|append|output)(File|Json)|create(Read|Write)Stream|open|readdir|unlink|rm|rmdir|remove)(Sync)?|Bun\.(file|write)', arguments: [0] }
          - { call: '(fs|fsp|fs/promises|fs-extra)(\.promises)?\.(rename|copy|copyFile|cp|move)(Sync)?', arguments: [0, 1] }
          - { call: '(res|response)(\..*)?\.(sendFile|sendfile|download)|.*\.mv', arguments: [0], unless: '\broot\b\s*[:,}]|,\s*(options|opts)\b' }
          - { call: 'res\.render', arguments: [0] }
        sanitizers:
          # Upload middleware makes these up.
          - name: '(.*\.)?(\w*[fF]iles?|upload\w*)(\[\]|\.\w+)*\.(path|filepath|tempFilePath|destination)|(.*\.)?(req\.files?|file)(\[\]|\.\w+)*\.filename'
          - { call: '.*\.pop', with: 'split\(' }
        guards:
          - &prefix { call: '.*\.startsWith', arguments: [receiver], whole: true, unless: '\([''"]\.\.' }
          - { call: '.*\.(includes|startsWith)', arguments: [receiver], with: '\([''"]\.\.', safe_if: fails, whole: true }
          - { syntax: { rule: { pattern: $VALUE.indexOf($BASE) !== 0 } }, safe_if: fails, whole: true }
          - { syntax: { rule: { pattern: $VALUE.indexOf($BASE) === 0 } }, whole: true }
        propagators: [{ call: 'path\.relative' }]
    examples:
      flagged:
        - res.sendFile(path.join(__dirname, "uploads", req.params.name))
        - import { readFile } from "node:fs/promises"; export async function GET(request) { return readFile(new URL(request.url).searchParams.get("f")) }
        - fs.writeFileSync(`uploads/${req.file.originalname}`, req.file.buffer)
      clean:
        - "res.sendFile(req.params.name, { root: UPLOADS })"
        - fs.readFile(path.join(base, path.basename(req.query.file)))
        - fs.unlinkSync(req.file.path)
        - function f(req) { const file = path.resolve(base, req.query.f); if (!file.startsWith(base + path.sep)) return; fs.readFile(file) }

  - id: js-argument-path
    title: Argument names an uploaded file, unchecked
    lens: security
    category: path-traversal
    severity: medium
    confidence: low
    cwe: [22]
    summary: The name is joined to a folder with no check. If a caller passes a user's text, `../` in it reaches any file that the server can.
    fix: Keep only `path.basename(name)`, or resolve the path and check that it starts with the folder.
    keywords: [fs upload, fs download, fs attachment]
    match:
      flow:
        sources:
          - parameter: '^\w*([nN]ame|[fF]ile)(:\s*string)?$'
            uncalled: true
            within: { rule: { any: [{ kind: arrow_function }, { kind: function_declaration }, { kind: function_expression }, { kind: method_definition }], regex: '(?i)path\.(join|resolve)\([^()]*(upload|download|attachment)[^()]*,\s*\w*(name|file)\)' } }
        sinks: [*file]
        guards: [*prefix]
    examples:
      flagged: ["exports.read = (name) => fs.readFileSync(path.join(UPLOADS, name))"]
      clean: ["exports.read = (name) => fs.readFileSync(path.join(UPLOADS, path.basename(name)))"]

  - id: js-archive-path
    title: Archive entry written under its own name
    lens: security
    category: path-traversal
    severity: medium
    confidence: medium
    cwe: [22]
    summary: An entry named with `../` is written outside the folder that the archive is unpacked to.
    fix: Resolve the path, and check that it starts with the folder.
    keywords: [unzipper entry, adm-zip entry, tar-stream header]
    match:
      flow:
        sources: [{ name: '\w*[eE]ntry\.(path|entryName)|header\.name' }]
        sinks: [*file]
        guards: [*prefix]
    examples:
      flagged: ['input.pipe(unzipper.Parse()).on("entry", (entry) => entry.pipe(fs.createWriteStream(path.join(out, entry.path))))']
      clean: ['input.pipe(unzipper.Parse()).on("entry", (entry) => entry.pipe(fs.createWriteStream(path.basename(entry.path))))']

  - id: js-request-forgery
    title: Request data chooses the host of an outgoing request
    lens: security
    category: server-side-request-forgery
    severity: high
    confidence: high
    cwe: [918]
    summary: The sender can make the server call internal services or the cloud's metadata address.
    fix: Parse the URL, and check its host against a fixed list.
    keywords: [fetch(, axios, got(, got.get, http.get, https.get, .request(, request(, request.get, needle, superagent, .goto(, httpservice]
    match:
      flow:
        from: [request]
        # A host, or a base address in a variable, has come before.
        harmless_after: '^(\w+://[^/]+[/?#]|/[^/]|_+[/?]|[^/:]+\?)'
        sinks:
          - { call: 'fetch|(node|cross)-fetch|undici\.(fetch|request)|(axios|got|needle|superagent|request|request-promise|(this\.)?httpService)\.(get|post|put|patch|delete|head|stream)|axios|got|request|request-promise|https?\.(get|request)|page\.goto', arguments: [0] }
        sanitizers:
          - &own-address { name: '(.*\.)?(req|request)\.(url|originalUrl|path|nextUrl)(\.(pathname|origin))?', syntax: { rule: { kind: member_expression, not: { inside: { stopBy: end, any: [{ kind: member_expression, regex: '\.(searchParams|query)$' }, { kind: variable_declarator, regex: '(URL|parse)\(\s*req' }] } } } } }
          - syntax: { rule: { kind: pair, not: { has: { field: key, regex: '^(url|uri|baseURL|host|hostname)$' } }, inside: { inside: { any: [{ kind: arguments }, { kind: variable_declarator }] } } } }
          - syntax: { rule: { kind: shorthand_property_identifier, not: { regex: '^(url|uri|baseURL|host|hostname)$' } } }
        guards: &host-checks
          - { call: '.*\.(startsWith|endsWith)', arguments: [receiver], whole: true, unless: '\([''"](https?:?/*|/)[''"]\)' }
          - { syntax: { rule: { kind: binary_expression, regex: '^\S+\.(host|hostname|origin)\s*===?', has: { field: left, pattern: $VALUE } } }, whole: true }
          - { syntax: { rule: { kind: binary_expression, regex: '^\S+\.(host|hostname|origin)\s*!==?', has: { field: left, pattern: $VALUE } } }, whole: true, safe_if: fails }
          - { call: '.*\.startsWith', arguments: [receiver], with: '\([''"]//', safe_if: fails }
    examples:
      flagged:
        - const page = await fetch(req.query.url)
        - 'axios({ method: "post", url: req.body.hook })'
        - const { searchParams } = new URL(request.url); fetch(searchParams.get("src"))
      clean:
        - fetch(`https://api.example.com/users/${req.params.id}`)
        - axios.get(`${API}/users/${req.params.id}`)
        - "axios({ url: HOOK, data: req.body })"
        - function f(req) { const url = new URL(req.query.url); if (!HOSTS.has(url.hostname)) return; fetch(url) }

  - id: js-open-redirect
    title: Request data chooses where to redirect
    lens: security
    category: open-redirect
    severity: medium
    confidence: high
    cwe: [601]
    summary: A link to this site can send its visitor on to any other, which makes phishing credible.
    fix: Resolve the target against this site's address, and check that the origin is unchanged.
    keywords: [redirect(, location header]
    match:
      flow:
        from: [request]
        harmless_after: '^(\w+://[^/]+[/?#]|/[^/]|[.?]|_+[/?]|[^/:]+[/?])'
        sinks:
          - { call: '(res|response|reply|ctx|h|c|Response|(.*\.)?NextResponse)(\..*)?\.redirect|(next/navigation|@remix-run/\w+)\.redirect', arguments: [0, 1] }
          - { call: 'res\.(set|setHeader|header)', arguments: [1], with: '(?i)\(\s*.location.,' }
        sanitizers:
          - *own-address
          - { call: 'req\.(get|header)', with: '(?i)referr?er|host' }
          - name: '.*\.headers\.(referr?er|host)'
        guards: *host-checks
    examples:
      flagged: ['res.redirect(req.query.next || "/")', "ctx.redirect(ctx.query.to)"]
      clean: ['res.redirect("/posts/" + req.params.id)', 'NextResponse.redirect(new URL("/login", request.url))']

  - id: js-mass-assignment
    title: Whole request body stored in an account
    lens: security
    category: mass-assignment
    severity: medium
    confidence: medium
    cwe: [915]
    summary: The sender can set any field of the record, such as its role.
    fix: Copy only the fields that the sender may set.
    keywords: [req.body user, req.body account]
    match:
      syntax:
        rule:
          any: [{ kind: call_expression }, { kind: new_expression }]
          regex: '^(new (User|Account)|(\w+\.)?(User|Account|user|account)(Model)?\.(create|update|updateOne|find\w+AndUpdate))\s*\(|^Object\.assign\((req\.)?(user|account),'
          has: { field: arguments, has: { regex: '^(req\.body|\{\s*(\.\.\.|data:\s*|\$set:\s*)req\.body\s*,?\s*\})$' } }
    examples:
      flagged: ["User.findByIdAndUpdate(req.user.id, req.body)", "prisma.user.create({ data: req.body })"]
      clean: ["User.create({ name: req.body.name })"]
