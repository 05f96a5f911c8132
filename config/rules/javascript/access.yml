# Who may do what, in the routes of Express. A route is flagged only if nothing in it could be the missing check.
shared:
  - &sign-in '(?i)^(\w+\.)?((require|ensure|check|verify|is)_?(auth\w*|log(ged)?_?in|token|jwt|user|session)|auth(enticate)?(Token|Jwt|User|Middleware|Required)?|protect|loginRequired)$'
  - &handler [{ kind: arrow_function }, { kind: function_expression }]
  - &looks-at-user
    stopBy: end
    any:
      - { kind: member_expression, regex: '^(req\.(user\w*|session|auth|token|decoded|current\w+)|res\.locals)$' }
      - { kind: number, regex: '^40[13]$' }
      - { kind: identifier, regex: ^req$, inside: { any: [{ kind: arguments }, { kind: variable_declarator }] } }

rules:
  - id: js-record-unowned
    title: Record chosen by the request, with no check of its owner
    lens: security
    category: broken-access-control
    severity: medium
    confidence: medium
    cwe: [639, 862]
    summary: The route asks that its user be signed in, and never whether the record is theirs, so any user reaches another's by changing the id.
    fix: Add the signed-in user to the query, or compare them with the record's owner.
    yields_to: [sql-injection, nosql-injection]
    keywords: [req.params auth, req.params login, req.params logged, req.params token, req.params protect]
    match:
      flow:
        sources: [{ name: 'req\.params' }]
        strict: true
        # What is looked up by name is usually public.
        sanitizers: [{ name: 'req\.params\.(\w*[nN]ame|slug|handle)' }]
        propagators: [{ call: 'Number|parseInt|(.*\.)?ObjectId' }]
        sinks:
          - call: '.*'
            arguments: [any]
            with: |-
              (?xi) ^ ( (\w+\.)* | [\w.]+\(\s*['"`]\s*(select\s[^;]*?\sfrom|delete\s+from|update)\s+ )
                ( user | account | profile | customer | patient | order | invoice | payment | transaction | card | wallet | address
                | message | note | document | ticket | booking | appointment | todo | cart | basket ) (s|Model)?
                ( \.(find(ById\w*|ByPk|One\w*|Unique)|destroy|delete(One)?|update(One)?)\( | \s[^;]*?\bwhere\s+id\s*= )
            within:
              rule:
                any: *handler
                nthChild: 3
                follows: { stopBy: end, regex: *sign-in }
                inside: { kind: arguments, follows: { regex: '\.(get|post|put|patch|delete)$' } }
                not: { has: *looks-at-user }
    examples:
      flagged: ['router.get("/orders/:id", requireAuth, async (req, res) => res.json(await Order.findById(req.params.id)))']
      clean:
        - 'router.get("/orders/:id", requireAuth, async (req, res) => res.json(await Order.findOne({ _id: req.params.id, buyer: req.user.id })))'
        - router.get("/orders/:id", requireAuth, clerksOnly, async (req, res) => res.json(await Order.findById(req.params.id)))

  - id: js-route-open
    title: Sensitive route that asks for no sign-in
    lens: security
    category: broken-access-control
    severity: medium
    confidence: medium
    cwe: [306, 862]
    summary: The route administers or deletes, and does not check who calls it. Others in this file do.
    fix: Require a signed-in user who has the right to do this.
    keywords: [req /admin, req .delete(]
    match:
      syntax:
        rule:
          kind: call_expression
          regex: '^(app|router)\.(delete\(\s*[''"]/|(get|post|put|patch)\(\s*[''"](/api)?/admin\b)'
          all:
            - has:
                field: arguments
                has: { nthChild: 2, any: *handler, not: { any: [{ has: *looks-at-user }, { regex: 'headers|cookies|next\(' }] } }
                not: { regex: '^[^,]*(log_?(in|out)|session)' }
            - inside:
                stopBy: end
                kind: program
                regex: '\.(get|post|put|patch|delete)\(\s*[''"][^''"]*[''"],\s*[\w.]*(?i:auth|admin|logg?(ed)?in|token|protect)'
                not: { regex: '\.(use|all)\([^\n]*(?i:auth|admin|logg?(ed)?in|token|jwt|protect)' }
    examples:
      flagged: ['app.get("/me", requireAuth, show); app.delete("/users/:id", (req, res) => res.json(drop(req.params.id)))']
      clean: ['app.use(requireAuth); app.get("/me", isAdmin, show); app.delete("/users/:id", (req, res) => res.json(drop(req.params.id)))']

  - id: js-role-from-cookie
    title: Identity or role taken on the client's word
    lens: security
    category: authentication
    severity: medium
    confidence: medium
    cwe: [807, 565]
    summary: The client can set this cookie or header to anything, and so be whoever it likes.
    fix: Keep the user and the role in the signed session.
    keywords: [req.cookies, req x-user, req x-role, req x-admin]
    match:
      syntax:
        rule:
          any: [{ kind: member_expression }, { kind: subscript_expression }, { kind: call_expression }]
          regex: '(?i)^req\.(cookies(\.|\[.)(is_?admin|admin|role|user(_?id|name)?|logged_?in)(.\])?|(headers\[|get\(|header\().x-(user-(id|role)|role|admin).[\])])$'
    examples:
      flagged: ['if (req.cookies.role === "admin") enter()']
      clean: ['if (req.signedCookies.role === "admin") enter(req.cookies.theme)']

  - id: js-role-from-request
    title: User chooses their own role
    lens: security
    category: mass-assignment
    severity: high
    confidence: medium
    cwe: [915, 269]
    summary: The role of the new account comes from the request, so anyone can sign up as an administrator.
    fix: Set the role on the server, and change it only in a route for administrators.
    keywords: [req.body role register, req.body role signup, req.body isadmin register, req.body isadmin signup]
    match:
      flow:
        sources:
          - name: 'req\.body\.(role|isAdmin)'
          - syntax: { rule: { kind: shorthand_property_identifier_pattern, regex: '^(role|isAdmin)$', inside: { inside: { has: { field: value, regex: '^req\.body$' } } } } }
        sinks:
          - call: '(.*\.)?(User|[uU]sers?\.(create|insertOne))'
            arguments: [0]
            within:
              rule:
                any: *handler
                not: { has: *looks-at-user }
                inside: { any: [{ kind: arguments, regex: '^\(\s*[''"][^''"]*(register|signup)[''"],\s*(async|function|\()' }, { has: { field: left, regex: '(?i)\.(register|signup)$' } }] }
    examples:
      flagged: ['app.post("/register", async (req, res) => { const { name, role } = req.body; await User.create({ name, role }) })']
      clean: ['app.post("/register", async (req, res) => { const { name, role } = req.body; await User.create({ name, role: "user" }) })']

  - id: js-password-sent
    title: Password or its hash in a response
    lens: security
    category: information-exposure
    severity: medium
    confidence: medium
    cwe: [200, 213, 522]
    summary: Whoever gets this response can use the password, or guess at its hash offline.
    fix: List the fields that may be shown, and leave this one out.
    keywords: [res. password]
    match:
      syntax:
        rule:
          kind: pair
          regex: '^password(Hash)?:\s*(req\.user|\w+)\.password(Hash)?$'
          inside: { stopBy: { kind: statement_block }, kind: call_expression, has: { field: function, regex: '^res\b.*\.(json|send)$' } }
    examples:
      flagged: ["res.json({ name: user.name, password: user.password })"]
      clean: ["login({ password: user.password }); res.json({ name: user.name })"]
