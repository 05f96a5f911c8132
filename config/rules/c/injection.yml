rules:
  - id: c-request-command
    title: Request data in a shell command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request becomes part of a command that a shell runs, so the sender can run commands on the server.
    fix: Run the program with `execv` and an array of arguments, with no shell.
    keywords: [system recv, system getenv, system ssl_read, popen recv, popen getenv, popen ssl_read]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(std\.)?system|popen', arguments: [0] }
    examples:
      flagged:
        - |
          void serve(int peer) {
            char host[64], command[128];
            recv(peer, host, sizeof host, 0);
            snprintf(command, sizeof command, "ping %s", host);
            system(command);
          }
        - |
          static char *run(char *c) { popen(c, "r"); }
          int main() { char *q = getenv("QUERY_STRING"); run(q); }
      clean:
        - void f() { char c[64]; sprintf(c, "kill %d", atoi(getenv("QUERY_STRING"))); system(c); }

  - id: c-local-command
    title: Argument pasted into a shell command
    lens: security
    category: command-injection
    severity: medium
    confidence: medium
    cwe: [78]
    summary: An argument of the program becomes part of a shell command, so a file name with `;` or `$(…)` in it runs commands.
    fix: Run the program with `execv` or `posix_spawn` and an array of arguments, with no shell.
    keywords: [system( argv, popen( argv]
    match:
      flow:
        sources: [{ parameter: '\bargv\b', function: '\bmain\b' }]
        text: '^[\w/.-]+ .*_'
        sinks: [{ call: '(std\.)?system|popen', arguments: [0] }]
    examples:
      flagged:
        - int main(int argc, char **argv) { char c[99]; snprintf(c, sizeof c, "gzip %s", argv[1]); system(c); }
      clean:
        - int main(int argc, char **argv) { system(argv[1]); }

  - id: c-request-format
    title: Request data used as a format string
    lens: security
    category: format-string
    severity: critical
    confidence: high
    cwe: [134]
    summary: The sender writes the format, so a `%s` or `%n` in it reads or writes the server's memory.
    fix: Print it through a constant format, as in `printf("%s", text)`.
    keywords: [recv, ssl_read, getenv query_string, getenv http_]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(std\.)?printf', arguments: [0] }
          - { call: '(std\.)?[fds]printf|syslog', arguments: [1] }
          - { call: '(std\.)?snprintf', arguments: [2] }
    examples:
      flagged:
        - void f() { char line[99]; recv(peer, line, 98, 0); syslog(LOG_INFO, line); }
      clean:
        - void f() { char line[99]; recv(peer, line, 98, 0); syslog(LOG_INFO, "%s", line); }

  - id: c-outside-copy
    title: Outside text copied into a fixed buffer
    lens: security
    category: buffer-overflow
    severity: high
    confidence: medium
    cwe: [120]
    summary: An argument or environment variable of any length is copied into an array with no check, so a long one overwrites memory.
    fix: Use `snprintf` with the buffer's size, and treat a cut-off result as an error.
    keywords: [strcpy argv, strcat argv, sprintf argv, strcpy getenv, strcat getenv, sprintf getenv]
    match:
      flow:
        sources: [{ parameter: '\bargv\b', function: '\bmain\b' }, { call: '(std\.)?getenv' }]
        sinks:
          - call: '(std\.)?str(cpy|cat)'
            arguments: [1]
            syntax: &into-array
              rule:
                has: { field: arguments, has: { nthChild: 1, kind: identifier, pattern: $BUFFER } }
                inside:
                  stopBy: end
                  kind: compound_statement
                  has: { kind: declaration, has: { stopBy: end, kind: array_declarator, has: { field: declarator, pattern: $BUFFER } } }
          - { call: '(std\.)?sprintf', arguments: [2], with: '^[^"]*"[^"%]*%s', syntax: *into-array }
          - { call: '(std\.)?sprintf', arguments: [3], with: '^[^"]*"[^"%]*%[^"%]*%s', syntax: *into-array }
        # Whoever measures a string is taken to check its length.
        guards: [{ call: '(?i).*strn?len.*', arguments: [0], safe_if: returns, whole: true }]
        propagators: [{ call: 'snprintf|str[nl]cpy|memcpy' }]
    examples:
      flagged:
        - int main(int argc, char **argv) { char name[64]; strcpy(name, argv[1]); }
        - void f() { char path[64]; sprintf(path, "%s/.rc", getenv("HOME")); }
      clean:
        - void f() { char path[64]; char *home = getenv("HOME"); if (strlen(home) > 60) return; strcpy(path, home); }
        - void f() { char *path = malloc(size); strcpy(path, getenv("HOME")); }

  - id: c-request-sql
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: Prepare the statement with placeholders, and bind the value.
    keywords: [sqlite3_ recv, sqlite3_ getenv, mysql_ recv, mysql_ getenv, pqexec]
    match:
      flow:
        from: [request]
        sinks: [{ call: 'sqlite3_(exec|prepare\w*)|mysql_(real_)?query|PQexec', arguments: [1] }]
    examples:
      flagged:
        - void f() { char q[99]; snprintf(q, 99, "DELETE FROM t WHERE n = '%s'", getenv("QUERY_STRING")); PQexec(db, q); }
      clean:
        - void f() { sqlite3_prepare_v2(db, "DELETE FROM t WHERE n = ?", -1, &s, 0); sqlite3_bind_text(s, 1, getenv("QUERY_STRING"), -1, 0); }

  - id: c-request-path
    title: Request data in a file path
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22]
    summary: Data from the request chooses the file, so `../` or an absolute path reaches files outside the intended folder.
    fix: Resolve the path with `realpath`, and refuse it unless it starts with the folder.
    keywords: [open recv, open query_string, open path_info, open ssl_read]
    match:
      flow:
        from: [request]
        trust_checks: true
        sinks: [{ call: '(std\.)?(fopen|open|unlink)', arguments: [0] }]
        guards: [{ call: 'strstr|strchr|strncmp', arguments: [0], safe_if: returns, whole: true, with: '"\.\.|''/''|strncmp' }]
    examples:
      flagged:
        - void f() { char p[99]; snprintf(p, 99, "/srv/%s", getenv("PATH_INFO")); fopen(p, "r"); }
      clean:
        - void f() { char *p = getenv("PATH_INFO"); if (strstr(p, "..")) return; fopen(p, "r"); }
