rules:
  - id: js-request-html
    title: Request data in an HTML response
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: Data from the request is written into the page unescaped, so a crafted link or form runs script in the visitor's browser.
    fix: Render the page with a template engine that escapes, or escape the value for HTML.
    keywords: [.send( <, .end( <, res.write( <, ctx.body <, response( <, .html( <]
    match:
      flow:
        from: [request]
        text: '<[a-zA-Z/!]'
        sinks:
          - { call: '(res|resp|response|reply)(\..*)?\.(send|end|write)|h\.response|c\.html|(.*\.)?(Next)?Response', arguments: [0], unless: &not-html 'text/plain|application/json|\.type\(.(text|txt|json)' }
          - assign: 'ctx\.(response\.)?body'
        sanitizers:
          - &escaped { call: '.*\.replace(All)?', with: '&lt;|/\[[^\]]*<' }
          - &data { syntax: { rule: { kind: object, inside: { any: [{ kind: arguments }, { kind: assignment_expression }, { kind: variable_declarator }] } } } }
    examples:
      flagged:
        - res.status(404).send(`<p>No results for ${req.body.q}</p>`)
        - ctx.body = "<h1>" + ctx.query.name + "</h1>"
      clean:
        - res.send(`<p>${escapeHtml(req.query.q)}</p>`)
        - 'res.send({ html: "<b>", q: req.query.q })'

  - id: js-request-reflected
    title: Part of the URL sent back as HTML
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: medium
    cwe: [79]
    summary: Express sends a string as `text/html`, so a crafted link runs script in the visitor's browser.
    fix: Answer with `res.json`, or escape the value for HTML.
    keywords: [req.query .send(, req.params .send(]
    match:
      flow:
        sources: [{ name: 'req\.(query|params)' }]
        sinks: [{ call: 'res(\..*)?\.send', arguments: [0], unless: *not-html }]
        sanitizers: [*escaped, *data]
    examples:
      flagged: ["const { name } = req.query; res.send(`Hello ${name}`)"]
      clean: ["res.send({ id: req.params.id })", 'res.type("text").send(req.query.challenge)']

  - id: js-dom-xss
    title: Part of the page's address written as HTML
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: A crafted link puts markup into the page, and so runs script in the visitor's browser.
    fix: Set `textContent`, or let the framework render the value as text. Pass HTML through a sanitizer such as DOMPurify.
    keywords: [innerhtml, __html, outerhtml, insertadjacenthtml, document.write, srcdoc, createcontextualfragment, bypasssecuritytrust, location .html(, location .append(]
    match:
      flow:
        from: [browser, request]
        sinks:
          - assign: '.*\.(innerHTML|outerHTML|srcdoc)'
          - { call: '(.*\.)?document\.write(ln)?|.*\.(createContextualFragment|bypassSecurityTrust\w+)|(\$|jQuery|jquery).*\.(html|append|prepend|after|before|replaceWith)', arguments: [0] }
          - { call: '.*\.insertAdjacentHTML', arguments: [1] }
          - syntax: { rule: { kind: pair, all: [{ has: { field: key, regex: ^__html$ } }, { has: { field: value, pattern: $VALUE } }] } }
        sanitizers: [*escaped]
    examples:
      flagged:
        - const q = new URLSearchParams(location.search).get("q"); out.innerHTML = `Results for ${q}`
        - 'const [params] = useSearchParams(); const markup = { __html: params.get("note") }'
        - this.sanitizer.bypassSecurityTrustHtml(this.route.snapshot.queryParams.q)
      clean:
        - out.innerHTML = DOMPurify.sanitize(location.hash)
        - out.innerHTML = ""; out.textContent = location.hash

  - id: js-fetched-text-as-html
    title: Text from the server written as HTML
    lens: security
    category: cross-site-scripting
    severity: medium
    confidence: medium
    cwe: [79]
    summary: A field of a response is put between tags without escaping, so markup that a user stored in it runs in the browsers of others.
    fix: Set `textContent`, or escape the value for HTML.
    keywords: [fetch( innerhtml, fetch( insertadjacenthtml]
    match:
      flow:
        sources: [{ call: 'fetch' }]
        text: '<[a-z]'
        sinks:
          - assign: '.*\.(innerHTML|outerHTML)'
          - { call: '.*\.insertAdjacentHTML', arguments: [1] }
          - syntax: { rule: { kind: template_string, inside: { stopBy: end, kind: assignment_expression, has: { field: left, regex: 'innerHTML$' }, regex: '\.map\(' } } }
        sanitizers:
          - *escaped
          # Only a field whose name suggests a user's text counts.
          - name: '.*'
            syntax:
              rule:
                kind: member_expression
                inside: { any: [{ kind: template_substitution }, { kind: binary_expression }, { kind: ternary_expression }] }
                not: { regex: '(?i)(name|title|text|body|content|comment|description|bio|email|review|note|author)$' }
    examples:
      flagged:
        - fetch("/posts").then((r) => r.json()).then((all) => all.forEach((it) => { list.innerHTML += `<li>${it.title}</li>` }))
      clean:
        - fetch("/posts").then((r) => r.json()).then((it) => { list.innerHTML = `<li>${it.count} ${escapeHtml(it.title)}</li>` })

  - id: js-dom-redirect
    title: Part of the page's address chooses where to navigate
    lens: security
    category: open-redirect
    severity: medium
    confidence: high
    cwe: [601, 79]
    summary: A crafted link sends the visitor to another site, or runs a `javascript:` URL in this one.
    fix: Resolve the target with `new URL(target, location.origin)`, and check that the origin is unchanged.
    keywords: [location searchparams]
    match:
      flow:
        sources: [{ call: '(.*URLSearchParams\(\)|(.*\.)?(searchParams|urlParams|queryParams))\.get' }, { call: '(.*\.)?useSearchParams' }, { call: URLSearchParams, with: location }]
        harmless_after: '[^/]'
        sinks:
          - assign: '(window|document|top)\.location(\.href)?|location\.href'
          - { call: '((window|document)\.)?location\.(assign|replace)', arguments: [0] }
        sanitizers: [{ call: '.*\.toString' }]
        guards: [{ call: '.*\.startsWith', arguments: [receiver] }]
    examples:
      flagged: ['const params = new URLSearchParams(location.search); window.location.href = params.get("next")']
      clean: ['window.location.href = "/search?q=" + searchParams.get("q")']

  - id: js-message-origin
    title: Message from any window used as code or HTML
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: medium
    cwe: [346, 79]
    summary: The listener does not check who sent the message, so any site that opens or frames this page can run script in it.
    fix: Compare `event.origin` with the expected origin first.
    keywords: [addeventlistener message .data]
    match:
      flow:
        sources:
          - name: '(e|ev|evt|event|message)\.data'
            syntax: { rule: { kind: member_expression, inside: { stopBy: end, kind: call_expression, regex: '^(window\.)?addEventListener\(\s*.message', not: { regex: '\b(origin|source)\b' } } } }
        sinks: [{ assign: '.*\.(innerHTML|outerHTML)' }, { call: 'eval|document\.write', arguments: [0] }]
    examples:
      flagged: ['window.addEventListener("message", (event) => { box.innerHTML = event.data.html })']
      clean: ['window.addEventListener("message", (event) => { if (event.origin === HOME) box.innerHTML = event.data })']

  - id: js-autoescape-off
    title: Template escaping switched off
    lens: security
    category: cross-site-scripting
    severity: medium
    confidence: medium
    cwe: [79]
    summary: Every variable goes into the page as HTML, so any that a user controls can run script.
    fix: Leave `autoescape` on, and mark the few values that are HTML as safe.
    keywords: [autoescape false]
    match:
      syntax:
        rule: { kind: pair, regex: '^autoescape:\s*false$' }
    examples:
      flagged: ['nunjucks.configure("views", { autoescape: false })']
      clean: ['nunjucks.configure("views", { autoescape: true, watch: false })']
