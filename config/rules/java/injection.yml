rules:
  - id: java-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Use a `PreparedStatement` with `?` placeholders, and set each value on it.
    keywords: [select from, insert into, update set, delete from, createquery]
    match:
      flow:
        from: [request]
        text: '(?i)\b(select|insert|update|delete)\s|^from\s'
        sinks: &sql-sinks
          - { call: '.*\.(execute(Query|Update)?|prepare(Statement|Call)|addBatch|create(Native)?Query|query(For\w+)?|update)', arguments: [0] }
        sanitizers: &sql-sanitizers
          - call: '(?i).*(quote|escape|placeholder).*'
            unless: unquote|unescape
          - name: '(?i).*(quoted|escaped|placeholder).*'
          - syntax: { rule: { pattern: 'String.join($SEPARATOR, Collections.nCopies($COUNT, "?"))' } }
    examples:
      flagged:
        - |
          class A { void f(@RequestParam String sort) {
            StringBuilder sql = new StringBuilder("SELECT * FROM users");
            sql.append(" ORDER BY ").append(sort);
            try (ResultSet rows = s.executeQuery(sql.toString())) { show(rows); }
          } }
        - |
          class A { void f() { for (String t : request.getParameterValues("t")) s.execute(String.format("DELETE FROM %s", t)); } }
      clean:
        - class A { void f(@RequestParam int n) { s.executeQuery("SELECT * FROM users LIMIT " + n); } }

  - id: java-sql-injection
    title: Value formatted into an SQL statement
    lens: security
    category: sql-injection
    severity: medium
    confidence: medium
    cwe: [89]
    summary: A variable becomes part of the statement's text where a value belongs. Whoever controls it can rewrite the query.
    fix: Use a `PreparedStatement` with `?` placeholders, and set each value on it.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      flow:
        built_after: '(?i)([=<>]|\slike|values\s*\(|'',)\s*[\\''"%]*$'
        text: '(?is)^[(\s]*(select\s.*from\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
        sinks: *sql-sinks
        sanitizers: *sql-sanitizers
    examples:
      flagged:
        - class A { void f() { s.executeQuery("SELECT * FROM users " + "WHERE name = '" + name + "'"); } }
      clean:
        - class A { void f() { c.prepareStatement("SELECT * FROM " + table + " WHERE name = ?"); } }
        - class A { void f() { s.executeQuery("SELECT * FROM users WHERE role = " + Role.ADMIN); } }
        - class A { void f() { jdbc.update("INSERT INTO t VALUES (" + String.join(",", Collections.nCopies(n, "?")) + ")", values); } }

  - id: java-request-command
    title: Request data in a command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request names the program or becomes part of a shell command, so the sender can run commands on the server.
    fix: Give `ProcessBuilder` a fixed program and each argument separately, with no shell.
    keywords: [".exec(", processbuilder]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(.*\.)?(getRuntime\(\)|runtime|rt)\.exec', arguments: [0] }
          - { call: 'ProcessBuilder|(?i:.*(builder|pb)(\(\))?)\.command', arguments: [0], unless: '\(\s*\w*(?i:args|list|cmds|commands?)\s*\)' }
          - { call: 'ProcessBuilder|.*\.(exec|command)', arguments: [any], with: &shell '"(/[\w/]+/)?((ba|z)?sh|cmd|powershell)(\.exe)?",\s*"(-c|/[cC]|-Command)"' }
        # A list of arguments for a fixed program.
        sanitizers:
          - { syntax: { rule: { kind: array_initializer, regex: '^\{\s*"[^"]*",' } }, unless: *shell }
          - { call: 'List\.of|Arrays\.asList', with: '^[\w.]+\(\s*"[^"]*",', unless: *shell }
    examples:
      flagged:
        - Runtime.getRuntime().exec("ping " + request.getParameter("host"));
        - new ProcessBuilder("sh", "-c", "ping " + request.getParameter("host")).start();
      clean:
        - new ProcessBuilder("ping", request.getParameter("host")).start();
        - Runtime.getRuntime().exec(new String[] {"ping", request.getParameter("host")});

  - id: java-request-path
    title: Request data in a file path
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22]
    summary: Data from the request chooses the file, so `../` or an absolute path reaches files outside the intended folder.
    fix: Resolve the name against the folder, normalize it, and refuse it unless it `startsWith` the folder.
    keywords: [urlresource, file getparameter, file getpathinfo, file getheader, file param, "file @pathvariable", "file @requestbody", getoriginalfilename]
    match:
      flow:
        from: [request]
        sources: [{ call: '.*\.(getOriginalFilename|getSubmittedFileName)' }]
        trust_checks: true
        sinks: &file-sinks
          - { call: '(java\.io\.)?(File(InputStream|OutputStream|Reader|Writer)|RandomAccessFile)|(FileSystem|Url|Path)Resource|FileUtils\.(read|write|delete|forceDelete|open)\w*|Files\.(read\w+|write(String)?|lines|delete(IfExists)?|new(In|Out)putStream|newBuffered\w+)|.*\.transferTo', arguments: [0] }
          - { call: 'Files\.(copy|move)', arguments: [1] }
        propagators: &file-propagators [{ call: '.*\.resolve|StringUtils\.cleanPath|Objects\.requireNonNull' }]
        sanitizers: [{ call: 'FilenameUtils\.get(Name|BaseName|Extension)|.*\.getFileName|File\(\)\.getName|.*\.(substring|getBytes|getInputStream)' }]
        guards: &path-guards
          - { call: '.*\.startsWith', arguments: [receiver], whole: true }
          - { call: '.*\.contains', arguments: [receiver], safe_if: fails, whole: true }
          - &validator { call: '(?i)(.*\.)?(validate|check|verify|ensure|assert)\w*', arguments: [any], safe_if: returns }
    examples:
      flagged:
        - class A { byte[] f(@RequestParam String name) { return Files.readAllBytes(root.resolve(name)); } }
        - upload.transferTo(new File(dir, upload.getOriginalFilename()));
      clean:
        - class A { void f(@RequestParam String n) { Path p = root.resolve(n).normalize(); if (!p.startsWith(root)) throw new E(); Files.delete(p); } }

  - id: java-archive-path
    title: Archive entry extracted under its own name
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22]
    summary: The name of an entry is used as a path unchecked, so an archive with `../` in a name writes outside the target folder.
    fix: Resolve the name against the folder, normalize it, and refuse it unless it `startsWith` the folder.
    keywords: [zipentry, archiveentry, jarentry]
    match:
      flow:
        sources: [{ call: '(?i:\w*entry|ze)\.getName' }]
        trust_checks: true
        sinks:
          - { call: 'FileOutputStream|Files\.(write|newOutputStream)', arguments: [0] }
          - { call: 'Files\.copy', arguments: [1] }
        propagators: *file-propagators
        guards: *path-guards
    examples:
      flagged:
        - ZipEntry entry = zip.getNextEntry(); Files.copy(zip, dir.resolve(entry.getName()));
      clean:
        - class A { void f(ZipEntry entry) { Path p = dir.resolve(entry.getName()).normalize(); if (p.startsWith(dir)) Files.copy(zip, p); } }

  - id: java-request-url
    title: Request data chooses the host of a request
    lens: security
    category: server-side-request-forgery
    severity: high
    confidence: medium
    cwe: [918]
    summary: The sender chooses where the server connects, and so can reach internal services and read their answers.
    fix: Keep the scheme and host fixed, or check the parsed host against a list.
    keywords: [".openconnection", ".openstream", resttemplate, httpget, httppost, ".uri(", ".url(", jsoup.connect, httprequest.newbuilder]
    match:
      flow:
        from: [request]
        trust_checks: true
        harmless_after: '^(\w+://[^/]+|_)[/?]|^/|^_$'
        propagators: [{ call: 'URI\.create' }]
        sinks:
          - { call: '.*\.(openConnection|openStream)', arguments: [receiver] }
          - { call: '(?i:.*resttemplate(\(\))?)\.((get|post)For\w+|exchange)|Http(Get|Post|Put|Delete)|Jsoup\.connect|HttpRequest\.newBuilder(\(\).*\.uri)?|Request\.Builder\(\)\.url|(?i:.*(web|rest)client).*\.uri', arguments: [0] }
        guards: &host-guards
          - { call: '.*\.(startsWith|endsWith|equals|equalsIgnoreCase)', arguments: [receiver, 0], whole: true }
          - { call: '.*\.contains|(?i)(.*\.)?is(allowed|safe|valid|trusted)\w*', arguments: [0], whole: true }
          - *validator
    examples:
      flagged:
        - class A { void f(@QueryParam("url") String url) { new URL(url).openStream(); } }
      clean:
        - class A { void f(@PathVariable String id) { restTemplate.getForObject("https://api.example.com/items/" + id, Item.class); } }

  - id: java-request-redirect
    title: Request data chooses the target of a redirect
    lens: security
    category: open-redirect
    severity: medium
    confidence: medium
    cwe: [601]
    summary: A link to this site can send its visitor on to any other, which lends the site's name to phishing.
    fix: Redirect only to a path of this site, or to a host on a list.
    keywords: [sendredirect, "redirect:", redirectview, seeother, temporaryredirect]
    match:
      flow:
        from: [request]
        trust_checks: true
        harmless_after: '^(redirect:)?((\w+://[^/]+|_)[/?]|/[^/])|^_$|\?'
        propagators: [{ call: 'URI\.create' }]
        sinks:
          - { call: '.*\.sendRedirect|RedirectView|Response\.(seeOther|temporaryRedirect)', arguments: [0] }
          - syntax: { rule: { pattern: '"redirect:" + $_' } }
        sanitizers: [{ call: '.*\.(getRequestURI|getQueryString|getHeader)' }]
        guards: *host-guards
    examples:
      flagged:
        - response.sendRedirect(request.getParameter("next"));
        - class A { String f(@RequestParam String next) { return "redirect:" + next; } }
      clean:
        - class A { String f(@RequestParam String id) { return "redirect:/items/" + id; } }

  - id: java-request-html
    title: Request data in a page, unescaped
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: medium
    cwe: [79]
    summary: Data from the request is written into HTML as it came, so a crafted link runs script in the visitor's browser.
    fix: Escape the value for HTML, as `HtmlUtils.htmlEscape` does, or render it through a template.
    keywords: [getwriter, getoutputstream]
    match:
      flow:
        from: [request]
        text: '</?[a-zA-Z][a-zA-Z0-9]*[ >]'
        sinks: [{ call: '(.*\.get(Writer|OutputStream)\(\)|out|writer|pw)\.(print|println|write|append)', arguments: [0] }]
        sanitizers: [{ call: '(?i).*(escape|encode|sanitize).*' }]
    examples:
      flagged:
        - response.getWriter().println("<h1>Hello " + request.getParameter("name") + "</h1>");
      clean:
        - response.getWriter().println("<h1>Hello " + Encode.forHtml(request.getParameter("name")) + "</h1>");

  - id: java-request-expression
    title: Request data run as code
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [94]
    summary: Data from the request is evaluated as a script or an expression, so the sender can run code on the server.
    fix: Evaluate a fixed expression, and pass the value as a variable.
    keywords: [parseexpression, ".eval(", groovyshell, ognl, createvalueexpression]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '.*\.parseExpression|(?i:.*(engine|mvel|processor).*)\.eval|(?i:.*shell(\(\))?)\.(evaluate|parse)|Ognl\.getValue', arguments: [0] }
          - { call: '.*\.createValueExpression', arguments: [1] }
    examples:
      flagged:
        - class A { Object f(@RequestParam String rule) { return parser.parseExpression(rule).getValue(); } }
      clean:
        - class A { Object f(@RequestParam String name) { return parser.parseExpression("length").getValue(name); } }

  - id: java-request-template
    title: Request data compiled as a template
    lens: security
    category: template-injection
    severity: high
    confidence: high
    cwe: [1336]
    summary: The sender writes the template itself, and so can read and call whatever the template can reach.
    fix: Load a fixed template, and pass the value in its model.
    keywords: [velocity evaluate, freemarker, jinjava]
    match:
      flow:
        from: [request]
        propagators: [{ call: StringReader }]
        sinks:
          - { call: '(?i:.*(velocity|engine))\.evaluate', arguments: [3] }
          - { call: 'Template|.*\.putTemplate', arguments: [1] }
          - { call: 'jinjava\.render', arguments: [0] }
    examples:
      flagged:
        - Velocity.evaluate(context, out, "page", request.getParameter("text"));
      clean:
        - Velocity.evaluate(context, out, request.getParameter("name"), PAGE);

  - id: java-request-object
    title: Request data deserialized into arbitrary types
    lens: security
    category: unsafe-deserialization
    severity: critical
    confidence: high
    cwe: [502]
    summary: The format lets the sender choose which classes are built, which commonly leads to running code on the server.
    fix: Read JSON into a fixed class instead, or set an `ObjectInputFilter` that lists the allowed classes.
    keywords: [objectinputstream, xmldecoder, serializationutils]
    match:
      flow:
        from: [request]
        propagators: [{ call: '(ByteArray|Buffered|GZIP)InputStream' }]
        sinks:
          - { call: '(java\.\w+\.)?(ObjectInputStream|XMLDecoder)|SerializationUtils\.deserialize', arguments: [0], syntax: { rule: { not: { inside: { stopBy: end, kind: block, regex: setObjectInputFilter } } } } }
    examples:
      flagged:
        - Object cart = new ObjectInputStream(request.getInputStream()).readObject();
      clean:
        - Object cart = new ObjectInputStream(new FileInputStream(CACHE)).readObject();

  - id: java-request-lookup
    title: Request data in a JNDI lookup
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [74]
    summary: A name such as `ldap://…` makes the server fetch an object from the sender's host, which commonly leads to running code.
    fix: Look up only names from a fixed list.
    keywords: [initialcontext]
    match:
      flow:
        from: [request]
        harmless_after: '^java:'
        sinks: [{ call: '(InitialContext\(\)|ctx|context|ic|initialContext)\.lookup|InitialContext\.doLookup', arguments: [0] }]
    examples:
      flagged:
        - new InitialContext().lookup(request.getParameter("source"));
      clean:
        - new InitialContext().lookup("java:comp/env/" + request.getParameter("source"));

  - id: java-request-ldap
    title: Request data in an LDAP filter
    lens: security
    category: ldap-injection
    severity: high
    confidence: high
    cwe: [90]
    summary: Data from the request becomes part of the filter, so the sender can widen the search or pass a login check.
    fix: Use `{0}` in the filter, and pass the value in the array of filter arguments.
    keywords: [dircontext, ldap]
    match:
      flow:
        from: [request]
        text: '\w=_|\w=\*_'
        sinks: [{ call: '.*\.(search|authenticate)', arguments: [1] }]
    examples:
      flagged:
        - DirContext d = open(); d.search(BASE, "(uid=" + request.getParameter("user") + ")", controls);
      clean:
        - DirContext d = open(); d.search(BASE, "(uid={0})", new Object[] {request.getParameter("user")}, controls);

  - id: java-request-xpath
    title: Request data in an XPath expression
    lens: security
    category: xpath-injection
    severity: high
    confidence: high
    cwe: [643]
    summary: Data from the request becomes part of the expression, so the sender can select any node of the document.
    fix: Use a variable such as `$name`, and supply it through an `XPathVariableResolver`.
    keywords: [xpath]
    match:
      flow:
        from: [request]
        sinks: [{ call: '(?i:.*xpath(\(\))?|xp)\.(evaluate|compile)', arguments: [0] }]
    examples:
      flagged:
        - xpath.evaluate("//user[@name='" + request.getParameter("name") + "']", document);
      clean:
        - xpath.evaluate("//user[@name=$name]", parse(request.getInputStream()));

  - id: java-request-xml
    title: Request parsed as XML with external entities on
    lens: security
    category: xml-external-entities
    severity: high
    confidence: medium
    cwe: [611]
    summary: Java's XML parsers load external entities by default, so the sender can read the server's files or make it fetch URLs.
    fix: Set the feature `http://apache.org/xml/features/disallow-doctype-decl` on the factory.
    keywords: [documentbuilderfactory, saxparserfactory, xmlinputfactory]
    match:
      flow:
        from: [request]
        propagators: [{ call: 'InputSource|StringReader|ByteArrayInputStream' }]
        sinks:
          - call: '(?i:.*(builder|parser|db)(\(\))?)\.parse|.*\.createXML(Stream|Event)Reader'
            arguments: [0]
            syntax:
              rule:
                inside:
                  stopBy: end
                  kind: program
                  not: { regex: 'disallow-doctype-decl|external-general-entities|ACCESS_EXTERNAL_DTD|SUPPORT_DTD|EXTERNAL_ENTITIES|SECURE_PROCESSING|setEntityResolver' }
    examples:
      flagged:
        - DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(request.getInputStream());
      clean:
        - DocumentBuilderFactory f = make(); f.setAttribute(XMLConstants.ACCESS_EXTERNAL_DTD, ""); f.newDocumentBuilder().parse(request.getInputStream());
