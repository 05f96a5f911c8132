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
