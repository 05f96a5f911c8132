rules:
  - id: rust-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Use a placeholder (`?` or `$1`) and bind the value.
    keywords: [select from, insert into, update set, delete from]
    match:
      flow:
        from: [request]
        text: '(?i)\b(select|insert|update|delete)\s'
        sinks:
          - { call: '(.*\.)?(query(_\w+)?|sql_query|raw_sql|execute(_batch|_unprepared)?|batch_execute|simple_query|prepare)', arguments: [0] }
        propagators: [{ call: '(sqlx\.)?AssertSqlSafe' }]
    examples:
      flagged:
        - |
          async fn find(Path(name): Path<String>) {
              let sql = format!("SELECT * FROM users WHERE name = '{name}'");
              sqlx::query(&sql).fetch_all(&pool).await;
          }
        - |
          fn list(form: web::Query<Form>) {
              let mut sql = String::from("SELECT * FROM users ORDER BY ");
              if let Some(sort) = &form.sort { sql.push_str(sort); }
              db.prepare(&sql);
          }
      clean:
        - |
          fn find(Path(name): Path<String>) { sqlx::query("SELECT * FROM users WHERE name = $1").bind(name); }
        - |
          fn find(Path(id): Path<u32>) { sqlx::query(&format!("SELECT * FROM users WHERE id = {}", id)); }

  - id: rust-request-command
    title: Request data in a command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request names the program or becomes part of a shell command, so the sender can run commands on the server.
    fix: Run a fixed program with no shell, and pass the value as an argument of its own.
    keywords: ["command::new"]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(.*\.)?Command\.new', arguments: [0] }
          - { call: '.*\.args?', arguments: [0], with: 'new\("(/[\w/]+/)?((ba|z)?sh|cmd|powershell)"\)\s*\.(arg\("(-c|/C)"\)\s*\.arg\(([^()]|\(([^()]|\([^()]*\))*\))*\)$|args\(&?\["(-c|/C)",[^\]]*\]\)$)' }
    examples:
      flagged:
        - 'fn f(Query(q): Query<Ping>) { Command::new("sh").arg("-c").arg(format!("ping {}", q.host)).output(); }'
      clean:
        - 'fn f(Query(q): Query<Ping>) { Command::new("ping").arg("--").arg(&q.host).output(); }'

  - id: rust-request-path
    title: Request data in a file path
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22]
    summary: Data from the request chooses the file, so `../` or an absolute path reaches files outside the intended folder.
    fix: Refuse a path with any component but `Component::Normal`, or serve the folder with `ServeDir` or `Files`.
    keywords: ["fs::", "file::open", "file::create"]
    match:
      flow:
        from: [request]
        trust_checks: true
        sinks: [{ call: '(.*\.)?(fs\.(read|read_to_string|read_dir|write|remove_file|remove_dir_all)|(Named)?File\.(open|open_async|create))', arguments: [0] }]
        sanitizers: [{ call: '.*\.(file_name|extension)' }]
        guards:
          - { call: '.*\.starts_with', arguments: [receiver], whole: true }
          - { call: '.*\.contains', arguments: [receiver], safe_if: fails, whole: true }
          - &validator { call: '(.*\.)?(validate|check|verify|ensure)\w*', arguments: [any, receiver], safe_if: returns }
    examples:
      flagged:
        - 'async fn f(Path(name): Path<String>) { tokio::fs::read(root.join(name)).await; }'
      clean:
        - 'async fn f(Path(name): Path<String>) { if name.contains("..") { return; } fs::read(format!("files/{name}")); }'

  - id: rust-request-url
    title: Request data chooses the host of a request
    lens: security
    category: server-side-request-forgery
    severity: high
    confidence: medium
    cwe: [918]
    summary: The sender chooses where the server connects, and so can reach internal services and read their answers.
    fix: Keep the scheme and host fixed, or check the parsed host against a list.
    keywords: [reqwest, ureq, client .send()]
    match:
      flow:
        from: [request]
        trust_checks: true
        harmless_after: '^(\w+://[^/]+|_)[/?]|^_$'
        sinks: [{ call: '(reqwest(\.blocking)?|ureq|(.*\.)?(Client\.new\(\)|client|http|http_client))\.(get|post|put|head)', arguments: [0] }]
        guards: &host-guards
          - { call: '.*\.(starts_with|ends_with)', arguments: [receiver], whole: true }
          - { call: '(.*\.)?is_(allowed|safe|valid|trusted|local)\w*', arguments: [any], whole: true }
          - *validator
    examples:
      flagged:
        - 'async fn f(Json(body): Json<Hook>) { reqwest::get(&body.url).await; }'
      clean:
        - 'async fn f(Path(id): Path<String>) { reqwest::get(format!("https://api.example.com/items/{id}")).await; }'

  - id: rust-request-redirect
    title: Request data chooses the target of a redirect
    lens: security
    category: open-redirect
    severity: medium
    confidence: medium
    cwe: [601]
    summary: A link to this site can send its visitor on to any other, which lends the site's name to phishing.
    fix: Redirect only to a path of this site, or to a host on a list.
    keywords: ["redirect::"]
    match:
      flow:
        from: [request]
        trust_checks: true
        harmless_after: '^(\w+://[^/]+|_)[/?]|^/[^/]|^_$|\?'
        sinks: [{ call: '(.*\.)?Redirect\.(to|temporary|permanent)', arguments: [0] }]
        guards: *host-guards
    examples:
      flagged:
        - 'fn f(Query(q): Query<Login>) -> Redirect { Redirect::to(&q.next) }'
      clean:
        - 'fn f(Path(id): Path<String>) -> Redirect { Redirect::to(&format!("/items/{id}")) }'

  - id: rust-request-html
    title: Request data in a page, unescaped
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: medium
    cwe: [79]
    summary: Data from the request is written into HTML as it came, so a crafted link runs script in the visitor's browser.
    fix: Render the page with a template engine that escapes, such as askama or maud.
    keywords: [html(, "html::", "text/html"]
    match:
      flow:
        from: [request]
        text: '</?[a-zA-Z][a-zA-Z0-9]*[ >]'
        sinks:
          - { call: '(.*\.)?(Raw)?Html(\.new|\.from)?', arguments: [0] }
          - { call: '.*\.body', arguments: [0], with: 'text/html|ContentType::html' }
    examples:
      flagged:
        - 'fn f(Path(name): Path<String>) -> Html<String> { Html(format!("<h1>Hello {name}</h1>")) }'
      clean:
        - 'fn f(Path(name): Path<String>) -> Html<String> { let name = escape(&name); Html(format!("<h1>Hello {name}</h1>")) }'
