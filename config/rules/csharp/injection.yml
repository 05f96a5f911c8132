rules:
  - id: csharp-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Put a parameter such as `@name` in the statement, and add the value to `Parameters`.
    keywords: [command, sqlraw, dataadapter, sqlquery, dapper]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(.*\.)?(Sql|Sqlite|SQLite|MySql|Npgsql|OleDb|Oracle)(Command|DataAdapter)|.*\.((From|Execute)SqlRaw|SqlQuery(Raw)?(<.*>)?|ExecuteSqlCommand)(Async)?', arguments: [0], unless: 'SqlQuery(<.*>)?\(\$"' }
          - { call: '(?i:(.*\.)?_?\w*(conn|connection|db))\.(Query\w*|Execute(Scalar|Reader)?(Async)?)(<.*>)?', arguments: [0], with: '\(\s*([$@]*"|(?i:sql|query)\w*\s*[,)])' }
          - assign: '(.*\.)?CommandText'
    examples:
      flagged:
        - |
          class A { [HttpGet] public void F(string name) {
            var sql = $"SELECT * FROM users WHERE name = '{name}'";
            using var command = new SqlCommand(sql, connection);
          } }
        - class A { void F() { command.CommandText = string.Format("DELETE FROM t WHERE id = {0}", Request.Query["id"]); } }
      clean:
        - class A { void F() { var id = int.Parse(Request.Query["id"]); command.CommandText = "DELETE FROM t WHERE id = " + id; } }
        - class A { void F([FromQuery] string t) { if (!Tables.Contains(t)) return; command.CommandText = "DELETE FROM " + t; } }

  - id: csharp-sql-injection
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: medium
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Put a parameter such as `@name` in the statement, and add the value to `Parameters`.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      flow:
        built_after: '(?i)([=<>]|\slike|values\s*\(|'',)\s*N?''%?$'
        text: '(?is)^[(\s]*(select\s.*from\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
        sinks:
          - { call: '(.*\.)?(Sql|Sqlite|SQLite|MySql|Npgsql|OleDb|Oracle)(Command|DataAdapter)|.*\.((From|Execute)SqlRaw|Query\w*|Execute)(Async)?(<.*>)?', arguments: [0] }
          - assign: '(.*\.)?CommandText'
        sanitizers: [{ call: '(?i).*(quote|escape).*|.*\.Replace' }]
    examples:
      flagged:
        - connection.Query<User>($"SELECT * FROM users WHERE name = '{name}'");
        - var c = new SqlCommand("SELECT * FROM users WHERE name = '" + name + "'", connection);
      clean:
        - db.Users.FromSqlInterpolated($"SELECT * FROM users WHERE name = {name}");

  - id: csharp-request-command
    title: Request data in a command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request names the program or becomes part of a shell command, so the sender can run commands on the server.
    fix: Start a fixed program with no shell, and add each argument to `ArgumentList`.
    keywords: [process start]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(.*\.)?(Process\.Start|ProcessStartInfo)', arguments: [0], unless: 'new |StartInfo\s*\{|Start\(\w*(?i:info|psi)\)' }
          - { call: '(.*\.)?(Process\.Start|ProcessStartInfo)', arguments: [1], with: &shell '"(/[\w/]+/)?((ba)?sh|cmd|powershell|pwsh)(\.exe)?"' }
          - { assign: '(.*\.)?Arguments', syntax: { rule: { inside: { stopBy: end, any: [{ kind: block }, { kind: initializer_expression }], regex: *shell } } } }
          - assign: '.*StartInfo\.FileName'
    examples:
      flagged:
        - Process.Start("cmd.exe", "/c ping " + Request.Query["host"]);
        - var info = new ProcessStartInfo { FileName = "bash", Arguments = $"-c \"ping {Request.Query["host"]}\"" };
      clean:
        - var info = new ProcessStartInfo("ping"); info.ArgumentList.Add(Request.Query["host"]);

  - id: csharp-request-path
    title: Request data in a file path
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22]
    summary: Data from the request chooses the file, so `../` or an absolute path reaches files outside the intended folder.
    fix: Keep only `Path.GetFileName` of it, or refuse a `Path.GetFullPath` that does not start with the folder.
    keywords: [file request, "file [from", "file [http", file .map, iformfile]
    match:
      flow:
        from: [request]
        sources: [{ parameter: '\bIFormFile\b' }]
        trust_checks: true
        sinks: [{ call: '(System\.IO\.)?(File\.(Read\w+|Write\w+|Append\w+|Open\w*|Create\w*|Delete)|Directory\.(Delete|GetFiles)|FileStream)|PhysicalFile', arguments: [0] }]
        propagators: &file-propagators [{ call: '(System\.IO\.)?Path\.(Combine|Join|GetFullPath)|.*\.MapPath' }]
        guards: &path-guards
          - { call: '.*\.StartsWith', arguments: [receiver], whole: true }
          - { call: '.*\.Contains', arguments: [receiver], safe_if: fails, whole: true }
          - &validator { call: '(.*\.)?(Validate|Check|Verify|Ensure)\w*', arguments: [any], safe_if: returns }
    examples:
      flagged:
        - class A { [HttpGet] IActionResult F(string name) => PhysicalFile(Path.Combine(root, name), "text/plain"); }
        - class A { void F(IFormFile upload) { File.Create(Path.Combine(root, upload.FileName)); } }
      clean:
        - class A { void F(IFormFile upload) { File.Create(Path.Combine(root, Path.GetFileName(upload.FileName))); } }

  - id: csharp-archive-path
    title: Archive entry extracted under its own name
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22]
    summary: The name of an entry is used as a path unchecked, so an archive with `../` in a name writes outside the target folder.
    fix: Use `ZipFile.ExtractToDirectory`, or refuse a `Path.GetFullPath` that does not start with the folder.
    keywords: [extracttofile]
    match:
      flow:
        sources: [{ name: '\w+\.FullName', with: '(?i)^\w*entry\.' }]
        trust_checks: true
        sinks: [{ call: '.*\.ExtractToFile', arguments: [0] }]
        propagators: *file-propagators
        guards: *path-guards
    examples:
      flagged:
        - foreach (var entry in zip.Entries) entry.ExtractToFile(Path.Combine(dir, entry.FullName));
      clean:
        - foreach (var entry in zip.Entries) entry.ExtractToFile(Path.Combine(dir, entry.Name));

  - id: csharp-request-url
    title: Request data chooses the host of a request
    lens: security
    category: server-side-request-forgery
    severity: high
    confidence: medium
    cwe: [918]
    summary: The sender chooses where the server connects, and so can reach internal services and read their answers.
    fix: Keep the scheme and host fixed, or check the parsed host against a list.
    keywords: [httpclient, webclient, webrequest]
    match:
      flow:
        from: [request]
        trust_checks: true
        harmless_after: '^(\w+://[^/]+|_|[\w-]*)[/?]|^_$'
        sinks:
          - { call: '(?i:(.*\.)?_?(http|client|httpclient|webclient|createclient)(\(\))?)\.((Get(String|Stream|ByteArray)?|Post)Async|Download(String|Data|File)\w*)|WebRequest\.Create(Http)?', arguments: [0] }
          - { call: HttpRequestMessage, arguments: [1] }
        guards: &host-guards
          - { call: '.*\.(StartsWith|EndsWith|Equals)', arguments: [receiver], whole: true }
          - { call: '.*\.Contains|(.*\.)?Is(Allowed|Safe|Valid|Trusted|Local)\w*', arguments: [0], whole: true }
          - *validator
    examples:
      flagged:
        - class A { void F([FromQuery] string url) { httpClient.GetStringAsync(url); } }
      clean:
        - class A { void F([FromQuery] string id) { httpClient.GetStringAsync($"https://api.example.com/items/{id}"); } }

  - id: csharp-request-redirect
    title: Request data chooses the target of a redirect
    lens: security
    category: open-redirect
    severity: medium
    confidence: medium
    cwe: [601]
    summary: A link to this site can send its visitor on to any other, which lends the site's name to phishing.
    fix: Use `LocalRedirect`, or test the target with `Url.IsLocalUrl`.
    keywords: [redirect(, redirectpermanent(]
    match:
      flow:
        from: [request]
        trust_checks: true
        harmless_after: '^(\w+://[^/]+|_|~)[/?]|^/[^/]|^_$|\?'
        sinks: [{ call: '((.*\.)?(Response|Results)\.)?Redirect(Permanent)?', arguments: [0] }]
        sanitizers: [{ name: '.*\.Headers' }]
        guards: *host-guards
    examples:
      flagged:
        - class A { [HttpPost] IActionResult F(string returnUrl) { return Redirect(returnUrl); } }
      clean:
        - 'class A { [HttpPost] IActionResult F(string next) { return Url.IsLocalUrl(next) ? Redirect(next) : Home(); } }'

  - id: csharp-request-html
    title: Request data in a page, unescaped
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: medium
    cwe: [79]
    summary: Data from the request is written into HTML as it came, so a crafted link runs script in the visitor's browser.
    fix: Render the value through Razor, or pass it through `HtmlEncoder.Default.Encode`.
    keywords: ["text/html", html.raw, htmlstring, markupstring, response.write(]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(Results\.)?Content', arguments: [0], with: '"text/html' }
          - { call: 'Html\.Raw|(Mvc)?HtmlString|MarkupString|(.*\.)?Response\.Write', arguments: [0] }
    examples:
      flagged:
        - class A { [HttpGet] IActionResult F(string name) => Content($"<h1>{name}</h1>", "text/html"); }
      clean:
        - class A { [HttpGet] IActionResult F(string name) => Content($"<h1>{WebUtility.HtmlEncode(name)}</h1>", "text/html"); }

  - id: csharp-request-code
    title: Request data run as code
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [94]
    summary: Data from the request is evaluated as a script or an expression, so the sender can run code on the server.
    fix: Run a fixed script, and pass the value as one of its globals.
    keywords: [csharpscript, addscript, runcompile]
    match:
      flow:
        from: [request]
        sinks: [{ call: 'CSharpScript\.(EvaluateAsync|RunAsync|Create)|.*\.(AddScript|Razor\.RunCompile)', arguments: [0] }]
    examples:
      flagged:
        - CSharpScript.EvaluateAsync(Request.Form["formula"]);
      clean:
        - 'CSharpScript.EvaluateAsync(Formula, globals: Request.Form["x"]);'

  - id: csharp-request-ldap
    title: Request data in an LDAP filter
    lens: security
    category: ldap-injection
    severity: high
    confidence: high
    cwe: [90]
    summary: Data from the request becomes part of the filter, so the sender can widen the search or pass a login check.
    fix: Escape the value for an LDAP filter, or refuse all but letters and digits.
    keywords: [directorysearcher]
    match:
      flow:
        from: [request]
        text: '\w=\*?_'
        sinks: [{ assign: '(.*\.)?Filter' }, { call: DirectorySearcher, arguments: [0, 1] }]
    examples:
      flagged:
        - var s = new DirectorySearcher(root); s.Filter = "(uid=" + Request.Query["user"] + ")";
      clean:
        - var s = new DirectorySearcher(root); s.Filter = "(uid=" + Escape(Request.Query["user"]) + ")";

  - id: csharp-request-xpath
    title: Request data in an XPath expression
    lens: security
    category: xpath-injection
    severity: high
    confidence: high
    cwe: [643]
    summary: Data from the request becomes part of the expression, so the sender can select any node of the document.
    fix: Select the nodes with a fixed expression, and compare the value in code.
    keywords: [selectnodes, selectsinglenode, xpathselect]
    match:
      flow:
        from: [request]
        sinks: [{ call: '.*\.(SelectNodes|SelectSingleNode|XPathSelectElements?)', arguments: [0] }]
    examples:
      flagged:
        - doc.SelectNodes("//user[@name='" + Request.Query["name"] + "']");
      clean:
        - doc.SelectNodes("//user[@id=" + int.Parse(Request.Query["id"]) + "]");

  - id: csharp-request-object
    title: Request data deserialized into arbitrary types
    lens: security
    category: unsafe-deserialization
    severity: critical
    confidence: high
    cwe: [502]
    summary: The format lets the sender choose which classes are built, which commonly leads to running code on the server.
    fix: Read JSON into a fixed type with `System.Text.Json`.
    keywords: [binaryformatter, losformatter, netdatacontractserializer, soapformatter]
    match:
      flow:
        from: [request]
        propagators: [{ call: MemoryStream }]
        sinks: [{ call: '(?i:.*formatter(\(\))?|bf)\.Deserialize|NetDataContractSerializer\(\)\.\w+', arguments: [0] }]
    examples:
      flagged:
        - new BinaryFormatter().Deserialize(new MemoryStream(Convert.FromBase64String(Request.Cookies["cart"])));
      clean:
        - new BinaryFormatter().Deserialize(File.OpenRead(cache));
