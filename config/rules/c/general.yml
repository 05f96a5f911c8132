# Also for C++.
rules:
  - id: c-unbounded-read
    title: Input read into a buffer with no bound
    lens: security
    category: buffer-overflow
    severity: high
    confidence: high
    cwe: [120]
    summary: The call copies input until it ends, whatever the size of the buffer, so a long line overwrites memory.
    fix: Use `fgets` with the buffer's size, or give the conversion a width, as in `%63s`.
    keywords: [gets(, scanf %s]
    match:
      syntax:
        rule:
          kind: call_expression
          any:
            - all:
                - has: { field: function, regex: "^(std::)?gets$" }
                - has: { field: arguments, regex: '^\([^,)]+\)$' }
            - all:
                - has: { field: function, regex: "^(std::)?f?scanf$" }
                - has: { field: arguments, has: { kind: string_literal, regex: "[^%]%s" } }
    examples:
      flagged: ["void f() { gets(line); }", 'void f() { scanf("%s", name); }']
      clean: ["void f() { fgets(line, sizeof line, stdin); }", 'void f() { scanf("%63s %*s", name); printf("%s", name); }']

  - id: c-format-from-outside
    title: Outside text used as a format string
    lens: security
    category: format-string
    severity: high
    confidence: high
    cwe: [134]
    summary: An argument or environment variable is the format, so a `%s` or `%n` in it reads or writes memory.
    fix: Print it through a constant format, as in `printf("%s", text)`.
    keywords: ["printf(argv[", printf(getenv(, "fprintf( argv[", fprintf( getenv(]
    match:
      syntax:
        rule:
          kind: call_expression
          regex: '^(printf\(|fprintf\([a-z_]+,\s*)(argv\[[^\]]+\]|getenv\([^)]+\))\)$'
    examples:
      flagged: ["void f() { printf(argv[1]); }", 'void f() { fprintf(stderr, getenv("BANNER")); }']
      clean: ['void f() { fprintf(stderr, "%s", argv[1]); }']
