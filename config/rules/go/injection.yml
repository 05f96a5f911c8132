rules:
  - id: go-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Use a placeholder (`?` or `$1`) and pass the value as a further argument of `Query` or `Exec`.
    keywords: [select from, insert into, update set, delete from]
    match:
      flow:
        from: [request]
        text: '(?i)\b(select|insert|update|delete)\s'
        sinks: &sql-sinks
          - { call: '.*\.(Queryx?|QueryRowx?|(Must)?Exec|Preparex?|Raw)', arguments: [0] }
          - { call: '.*\.(Query|QueryRow|Exec)', arguments: [1], with: '\((ctx|[\w.]+\.(Context|Background)\(\)),' }
          - { call: '(?i:.*(db|tx))\.(Get|Select)', arguments: [1] }
          - { call: '.*\.(Query|QueryRow|Exec|Prepare)Context', arguments: [1] }
        sanitizers: &sql-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
    examples:
      flagged:
        - |
          func f(w http.ResponseWriter, r *http.Request) {
            sort := r.URL.Query().Get("sort")
            var b strings.Builder
            b.WriteString("SELECT * FROM users ORDER BY ")
            b.WriteString(sort)
            if rows, err := db.Query(b.String()); err != nil { return }
          }
        - func f(c *gin.Context) { var in Input; c.BindJSON(&in); q := "SELECT * FROM "; q += in.Table; db.Query(q) }
      clean:
        - func f() { id, _ := strconv.Atoi(r.FormValue("id")); db.Query(fmt.Sprintf("SELECT * FROM t LIMIT %v", id)) }

  - id: go-sql-injection
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: medium
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Use a placeholder (`?` or `$1`) and pass the value as a further argument of `Query` or `Exec`.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      flow:
        built_after: '(?i)([=<>]|\slike|values\s*\(|'',)\s*[\\''"%]*$'
        text: '(?is)^[(\s]*(select\s.*from\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
        sinks: *sql-sinks
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - func f() { db.Query(fmt.Sprintf("SELECT * FROM users WHERE name = '%s'", name)) }
        - func f() { db.Exec("DELETE FROM users WHERE id = " + id) }
      clean:
        - func f() { db.Query("SELECT * FROM users WHERE name = $1", name) }
        - func f() { db.Query(fmt.Sprintf("SELECT * FROM %s WHERE id = %d", table, id)) }
        - func f() { db.Exec("DELETE FROM users WHERE id = " + strconv.Itoa(id)) }

  - id: go-request-command
    title: Request data in a command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request names the program or becomes part of a shell command, so the sender can run commands on the server.
    fix: Run a fixed program with no shell, and pass the value as an argument of its own.
    keywords: [exec.command]
    match:
      flow:
        from: [request]
        sinks:
          - { call: 'exec\.Command', arguments: [0] }
          - { call: 'exec\.CommandContext', arguments: [1] }
          - { call: 'exec\.Command', arguments: [2], with: &shell '"(/[\w/]+/)?((ba|z|da)?sh|cmd|powershell)(\.exe)?",\s*"(-l?c|/[cC]|-Command)"' }
          - { call: 'exec\.CommandContext', arguments: [3], with: *shell }
        sanitizers: [{ call: '(?i)shell\w*\.(quote|escape|join)\w*|shell(quote|escape)' }]
    examples:
      flagged:
        - func f(c *gin.Context) { exec.Command("sh", "-c", "ping "+c.Query("host")).Run() }
      clean:
        - func f(c *gin.Context) { exec.Command("ping", "-c", c.Query("count"), host).Run() }

  - id: go-request-path
    title: Request data in a file path
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22]
    summary: Data from the request chooses the file, so `../` or an absolute path reaches files outside the intended folder.
    fix: Open the file through `os.Root`, or refuse a name that fails `filepath.IsLocal`.
    keywords: [os. request, os. context, os. .ctx, ioutil. request, servefile, c.file, saveuploadedfile, c.attachment, c.sendfile]
    match:
      flow:
        from: [request]
        trust_checks: true
        sinks:
          - { call: '(os|ioutil)\.(Open|OpenFile|Create|ReadFile|WriteFile|ReadDir|Remove|RemoveAll)|(c|ctx)\.(File|FileAttachment|Attachment|SendFile)', arguments: [0] }
          - { call: '.*\.SaveUploadedFile|os\.Rename', arguments: [1] }
          - { call: 'http\.ServeFile', arguments: [2] }
        sanitizers:
          - call: '(file)?path\.(Base|Ext)'
          - { call: '(file)?path\.Clean', with: 'Clean\("/"\s*\+' }
          # The routers remove `..` from it.
          - name: '.*\.URL\.Path'
        guards: &path-guards
          - { call: 'filepath\.IsLocal|strings\.HasPrefix|fs\.ValidPath', arguments: [0], whole: true }
          - { call: 'strings\.Contains(Any)?', arguments: [0], safe_if: fails, whole: true }
          - { call: 'filepath\.Rel', arguments: [1], safe_if: returns, whole: true }
          - &validator { call: '(?i)(.*\.)?(validate|check|verify|ensure)\w*', arguments: [any], safe_if: returns }
    examples:
      flagged:
        - func f(w http.ResponseWriter, r *http.Request) { os.ReadFile(filepath.Join(dir, r.FormValue("name"))) }
      clean:
        - func f(r *http.Request) { os.ReadFile(filepath.Join(dir, filepath.Base(r.FormValue("name")))) }
        - func f(r *http.Request) { n := r.FormValue("n"); if !filepath.IsLocal(n) { return }; os.Open(n) }

  - id: go-archive-path
    title: Archive entry extracted under its own name
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22]
    summary: The name of an entry is used as a path unchecked, so an archive with `../` in a name writes outside the target folder.
    fix: Refuse an entry whose name fails `filepath.IsLocal`, or write through `os.Root`.
    keywords: ["archive/zip os.", "archive/tar os."]
    match:
      flow:
        sources:
          - { call: '(tar|zip)\.(NewReader|OpenReader)' }
        trust_checks: true
        sinks: [{ call: '(os|ioutil)\.(OpenFile|Create|WriteFile)', arguments: [0] }]
        sanitizers: [{ call: '(file)?path\.Base' }]
        guards: *path-guards
    examples:
      flagged:
        - |
          import "archive/zip"
          func f() { z, _ := zip.OpenReader(p); for _, e := range z.File { os.Create(filepath.Join(dir, e.Name)) } }
      clean:
        - |
          import "archive/zip"
          func f() { z, _ := zip.OpenReader(p); for _, e := range z.File { if filepath.IsLocal(e.Name) { os.Create(e.Name) } } }

  - id: go-request-url
    title: Request data chooses the host of a request
    lens: security
    category: server-side-request-forgery
    severity: high
    confidence: medium
    cwe: [918]
    summary: The sender chooses where the server connects, and so can reach internal services and read their answers.
    fix: Keep the scheme and host fixed, or check the parsed host against a list.
    keywords: [http.get, http.post, http.head, http.newrequest, client.get, client.post, newsinglehostreverseproxy]
    match:
      flow:
        from: [request]
        trust_checks: true
        harmless_after: '^(\w+://[^/]+|_)[/?]|^_$'
        sinks:
          - { call: '(http|http\.DefaultClient|(.*\.)?httpClient)\.(Get|Head|Post|PostForm)|httputil\.NewSingleHostReverseProxy', arguments: [0] }
          - { call: 'client\.(Get|Head|Post|PostForm)', arguments: [0], unless: '\(\s*(ctx|context)\b' }
          - { call: 'http\.NewRequest', arguments: [1] }
          - { call: 'http\.NewRequestWithContext', arguments: [2] }
        guards: &host-guards
          - { call: 'strings\.Has(Prefix|Suffix)|slices\.Contains|(?i)(.*\.)?(is)?(allowed|safe|valid|trusted)\w*', arguments: [any], whole: true }
          - { syntax: { rule: { kind: index_expression, has: { field: index, pattern: $VALUE } } }, whole: true }
          - { syntax: { rule: { kind: binary_expression, regex: '^[\w.]+\.Host(name\(\))? ==', has: { field: left, pattern: $VALUE } } }, whole: true }
          - { syntax: { rule: { kind: binary_expression, regex: '^[\w.]+\.Host(name\(\))? !=', has: { field: left, pattern: $VALUE } } }, whole: true, safe_if: fails }
          - *validator
    examples:
      flagged:
        - func f(c echo.Context) { http.Get(c.QueryParam("url")) }
      clean:
        - func f(c echo.Context) { http.Get("https://api.example.com/users/" + c.Param("id")) }
        - func f() { s := r.FormValue("u"); u, _ := url.Parse(s); if u.Host != "example.com" { return }; http.Get(s) }

  - id: go-request-redirect
    title: Request data chooses the target of a redirect
    lens: security
    category: open-redirect
    severity: medium
    confidence: medium
    cwe: [601]
    summary: A link to this site can send its visitor on to any other, which lends the site's name to phishing.
    fix: Redirect only to a path of this site, or to a host on a list.
    keywords: [".redirect("]
    match:
      flow:
        from: [request]
        trust_checks: true
        harmless_after: '^(\w+://[^/]+|_)[/?]|^/[^/]|^_$|\?'
        sinks:
          - { call: 'http\.Redirect', arguments: [2] }
          - { call: '(c|ctx)\.Redirect', arguments: [1] }
        sanitizers: [{ name: '.*\.(URL\.(Path|RawQuery)|RequestURI)' }, { call: '.*\.(Header\.Get|GetHeader)' }]
        guards: *host-guards
    examples:
      flagged:
        - func f() { http.Redirect(w, r, r.URL.Query().Get("next"), http.StatusFound) }
      clean:
        - func f() { http.Redirect(w, r, "/items/"+r.FormValue("id"), http.StatusFound) }

  - id: go-request-html
    title: Request data in a page, unescaped
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: medium
    cwe: [79]
    summary: Data from the request is written into HTML as it came, so a crafted link runs script in the visitor's browser.
    fix: Render the page with `html/template`, and give it the value as a plain string.
    keywords: ["responsewriter <", "c.writer <", "c.html( <", "c.data( <"]
    match:
      flow:
        from: [request]
        text: '</?[a-zA-Z][a-zA-Z0-9]*[ >]'
        sinks:
          - syntax: { rule: { kind: call_expression, regex: '^fmt\.Fprintf\((w|rw|c\.Writer),', has: { field: function, regex: '^fmt\.Fprintf$' } } }
          - { call: 'fmt\.Fprint(ln)?|io\.WriteString', arguments: [1], with: '^[\w.]+\((w|rw|c\.Writer),' }
          - { call: '(w|rw|c\.Writer)\.Write(String)?', arguments: [0] }
          - { call: '(c|ctx)\.HTML', arguments: [1] }
          - { call: '(c|ctx)\.Data', arguments: [2], with: text/html }
    examples:
      flagged:
        - func f(w http.ResponseWriter) { fmt.Fprintf(w, "<h1>Hello %s</h1>", r.FormValue("name")) }
        - func f(w http.ResponseWriter) { page := "<p>" + r.FormValue("name"); w.Write([]byte(page)) }
      clean:
        - func f(w http.ResponseWriter) { fmt.Fprintf(w, "<h1>Hello %s</h1>", html.EscapeString(r.FormValue("name"))) }

  - id: go-request-trusted-html
    title: Request data marked as safe HTML
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: The conversion tells the template not to escape data from the request, so a crafted link runs script in the visitor's browser.
    fix: Give the template the value as a plain string.
    keywords: [template.html, template.js]
    match:
      flow:
        from: [request]
        sinks: [{ call: 'template\.(HTML|JS|HTMLAttr)', arguments: [0] }]
    examples:
      flagged:
        - func f() { page.Body = template.HTML(r.FormValue("body")) }
      clean:
        - func f() { page.Body = template.HTML(policy.Sanitize(r.FormValue("body"))) }

  - id: go-request-template
    title: Request data compiled as a template
    lens: security
    category: template-injection
    severity: high
    confidence: high
    cwe: [1336]
    summary: The sender writes the template itself, and so can read and call whatever the template can reach.
    fix: Parse a fixed template, and pass the value to `Execute` as data.
    keywords: [template.new]
    match:
      flow:
        from: [request]
        sinks: [{ call: 'template\.New\(\).*\.Parse', arguments: [0] }]
    examples:
      flagged:
        - func f() { template.New("page").Parse("Hello " + r.FormValue("name")) }
      clean:
        - func f() { template.Must(template.New("page").Parse(page)).Execute(w, r.FormValue("name")) }

  - id: go-request-query-clause
    title: Request data in a clause of a query builder
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: The builder puts this text into the statement as it is, so the sender can rewrite the query.
    fix: Bind the value, as in `Where("name = ?", name)`, and take column names from a fixed list.
    keywords: [gorm, db.where(, db.order(]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(?i:(.*\.)?(db|tx|query))(\..*)?\.(Order|Group|Having|Joins)', arguments: [0] }
          - { call: '(?i:(.*\.)?(db|tx|query))(\..*)?\.(Where|Or|Not)', arguments: [0], with: '(Where|Or|Not)\((fmt\.Sprintf\(|"[^"]*"\s*\+)' }
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - func f() { db.Order(c.Query("sort")).Find(&users) }
        - func f() { db.Where("name = '" + c.Query("name") + "'").Find(&users) }
      clean:
        - 'func f() { by := c.Query("by"); switch by { case "id", "name": default: by = "id" }; db.Order(by) }'
        - func f() { by := c.Query("by"); if _, ok := columns[by]; !ok { return }; db.Order(by) }
        - func f() { db.Where("name = ?", c.Query("name")).Find(&users) }
