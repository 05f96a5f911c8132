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
