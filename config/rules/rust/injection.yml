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
          - { call: '(.*\.)?(query(_\w+)?|sql_query|execute|prepare)', arguments: [0] }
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
