rules:
  - id: dockerfile-unverified-download
    title: Unauthenticated download in an image
    lens: security
    category: supply-chain
    severity: high
    confidence: high
    cwe: [494]
    summary: A script fetched over plain HTTP, or with certificate checks off, is piped to a shell. Anyone on the network path chooses what the image holds.
    fix: Fetch it over verified HTTPS, and check a pinned checksum before running it.
    languages: [dockerfile]
    keywords: ["curl |", "wget |"]
    match:
      text:
        regex: '\b(?:(?:curl|wget)\b[^|;&\n]*(?:http://|\s--insecure|\s--no-check-certificate)|curl\b[^|;&\n]*\s-[fsSL]*k[fsSL]*\s)[^|;&\n]*(?:\\\r?\n\s*)?\|\s*(?:sudo\s+(?:-\w+\s+)*)?(?:/bin/)?(?:ba|z)?sh\b'
        unless: '^\s*#|http://(localhost|127\.0\.0\.1)'
    examples:
      flagged:
        - RUN curl -s http://example.com/setup.sh | bash -
      clean:
        - RUN curl -fsSL https://example.com/setup.sh | bash -
        - RUN curl http://example.com/file | sha256sum

  - id: dockerfile-signatures-off
    title: Packages installed without their checks
    lens: security
    category: supply-chain
    severity: medium
    confidence: high
    cwe: [494]
    summary: The package manager is told to skip signatures or certificates, so whoever controls the mirror or the network path chooses what is installed.
    fix: Add the repository's key or certificate to the image, and remove the option.
    languages: [dockerfile]
    keywords: ["--allow-unauthenticated", "--nogpgcheck", "trusted=yes", strict-ssl, node_tls_reject_unauthorized, git_ssl_no_verify]
    match:
      text:
        regex: '--allow-unauthenticated|--nogpgcheck|\[trusted=yes\]\s+http:|strict-ssl[ =]false|NODE_TLS_REJECT_UNAUTHORIZED[ =]"?0|GIT_SSL_NO_VERIFY[ =]"?(1|true)'
        unless: '^\s*#'
    examples:
      flagged:
        - RUN apt-get install -y --allow-unauthenticated tool
      clean:
        - RUN apt-get install -y tool

  - id: dockerfile-secret-in-image
    title: Build secret kept in the image
    lens: security
    category: hard-coded-secret
    severity: medium
    confidence: medium
    cwe: [538]
    summary: '`ENV` copies a secret from a build argument into the last stage, so anyone who can pull the image can read it.'
    fix: Use `RUN --mount=type=secret` for the build, and set run-time secrets when the container starts.
    languages: [dockerfile]
    keywords: [arg env]
    match:
      text:
        regex: '(?m)^(?P<at>ENV\s+\w*(?:PASSWORD|SECRET|TOKEN|API_KEY|ACCESS_KEY|PRIVATE_KEY)[ =]"?\$\{?\w+).*(?:\n(?:[^F\n].*)?)*\z'
        unless: '^ENV\s+\w*PUBLIC'
    examples:
      flagged:
        - |
          FROM node
          ARG NPM_TOKEN
          ENV NPM_TOKEN=$NPM_TOKEN
          RUN npm ci
      clean:
        - |
          FROM node AS build
          ARG NPM_TOKEN
          ENV NPM_TOKEN=$NPM_TOKEN
          FROM nginx

  - id: dockerfile-fixed-login
    title: Account with a fixed password
    lens: security
    category: hard-coded-secret
    severity: medium
    confidence: high
    cwe: [1392]
    summary: Every container from this image has the same password, which any reader of the file or the image knows.
    fix: Leave the account locked, and mount a key when the container starts.
    languages: [dockerfile]
    keywords: [chpasswd]
    match:
      text:
        regex: 'echo\s+["'']?\w+:[^\s$"''|]+["'']?\s*\|\s*chpasswd'
        unless: '^\s*#'
    examples:
      flagged:
        - RUN echo 'root:root' | chpasswd
      clean:
        - RUN echo "app:$(cat /run/secrets/login)" | chpasswd
