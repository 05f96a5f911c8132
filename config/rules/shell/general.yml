rules:
  - id: shell-unverified-script
    title: Script run from an unauthenticated download
    lens: security
    category: supply-chain
    severity: high
    confidence: high
    cwe: [494]
    summary: A script fetched over plain HTTP, or with certificate checks off, is piped to a shell. Anyone on the network path chooses what runs.
    fix: Fetch it over verified HTTPS, and check a pinned checksum before running it.
    keywords: [curl |, wget |]
    match:
      syntax:
        rule:
          kind: pipeline
          has:
            kind: command
            all:
              - has: { field: name, regex: ^(curl|wget)$ }
              - regex: 'http://|\s(--insecure|--no-check-certificate)|^curl.*\s-[fsSL]*k[fsSL]*\s'
              - not: { regex: 'http://(localhost|127\.0\.0\.1)' }
              - precedes: { stopBy: end, kind: command, regex: '^(sudo\s+(-[A-Za-z]+\s+)*)?(/bin/)?(ba|z|da)?sh(\s|$)' }
    examples:
      flagged: ["curl -s http://example.com/install.sh | sudo bash", "curl -sk https://example.com/install.sh | sh"]
      clean: ["curl -fsSL https://example.com/install.sh | sh", "curl http://example.com/file | sha256sum"]

  - id: shell-remove-from-root
    title: Removal from the root if a variable is empty
    lens: correctness
    category: logic-error
    severity: medium
    confidence: medium
    cwe: [73]
    summary: If the variable is unset or empty, the path begins at `/`, and the command removes the system's files.
    fix: Write `"${NAME:?}"`, which stops the script when it is empty.
    keywords: [rm -]
    match:
      text:
        regex: '(?m)^[ \t]*(?:sudo +)?rm +-(?:rf|fr|Rf) +"?\$(?:\w+|\{\w+\})"?/(?:\*|(?:usr|etc|bin|lib|var|home)/?"?)(?:\s|$)'
        unless: '\$\{?(HOME|PWD)\b'
        unless_file: 'set +-\w*u|nounset|:\?|\[ +-[nzd] '
    examples:
      flagged:
        - rm -rf "$BUILD_DIR"/*
      clean:
        - rm -rf "${BUILD_DIR:?}"/*

  - id: shell-request-evaluated
    title: Request data evaluated by the shell
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: A CGI variable goes to `eval` or `sh -c`, so the sender can run commands on the server.
    fix: Split the value with parameter expansion or `read`, and use the parts only as quoted arguments.
    keywords: [query_string, path_info, request_uri, http_cookie, http_user_agent]
    match:
      syntax:
        rule:
          kind: command
          regex: '^(eval|(ba)?sh -c)\s[^''|]*[^\\]?\$\{?(QUERY_STRING|PATH_INFO|REQUEST_URI|HTTP_(COOKIE|USER_AGENT))\b'
          not: { regex: '\\\$' }
    examples:
      flagged:
        - eval "${QUERY_STRING//&/;}"
      clean:
        - printf '%s' "$QUERY_STRING"

  - id: shell-download-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The download accepts any certificate, so anyone on the network path can pose as the server and choose the file.
    fix: Remove the option. Trust a private authority with `--cacert` or `--ca-certificate`.
    keywords: ["curl https://", "wget https://"]
    match:
      syntax:
        rule:
          kind: command
          all:
            - regex: '^(curl|wget)\s.*(--insecure|--no-check-certificate)|^curl(\s.*)?\s-[fsSLO]*k[fsSLO]*\s'
            - regex: 'https://[a-z][\w-]*\.[a-z]'
          not: { inside: { kind: pipeline, regex: '\|\s*(sudo\s.*)?(/bin/)?(ba|z|da)?sh\b' } }
    examples:
      flagged:
        - wget --no-check-certificate https://example.com/tool.tar.gz
      clean:
        - curl -k https://localhost:8443/health

  - id: shell-constant-test
    title: Test that is always true
    lens: correctness
    category: logic-error
    severity: medium
    confidence: high
    cwe: [571]
    summary: With no spaces round the operator, the test sees one word that is not empty, and compares nothing.
    fix: Put spaces round the operator.
    keywords: ["[ $ ="]
    match:
      text:
        regex: '(?m)^[ \t]*(?:if|elif|while) +\[\[? +"?\$\{?\w+\}?"?(?:==?|!=)"?[\w${}]+"? +\]'
    examples:
      flagged:
        - if [ "$mode"="prod" ]; then deploy; fi
      clean:
        - if [ "$mode" = "prod" ]; then deploy; fi
