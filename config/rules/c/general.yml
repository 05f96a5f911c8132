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
    summary: An argument, an environment variable or a line of input is the format, so a `%s` or `%n` in it reads or writes memory.
    fix: Print it through a constant format, as in `printf("%s", text)`.
    keywords: [printf argv, printf getenv, printf fgets, syslog argv]
    match:
      flow:
        from: [local]
        sinks:
          - { call: '(std\.)?printf', arguments: [0], unless: ',' }
          - { call: '(std\.)?[fds]printf|syslog', arguments: [1], unless: ',[^,]*,' }
          - { call: '(std\.)?snprintf', arguments: [2], unless: ',[^,]*,[^,]*,' }
    examples:
      flagged: ["int main(int argc, char **argv) { printf(argv[1]); }", 'void f() { fprintf(stderr, getenv("BANNER")); }']
      clean: ['int main(int argc, char **argv) { fprintf(stderr, "%s", argv[1]); }']

  - id: c-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The client accepts any certificate or host name, so anyone on the network path can pose as the server.
    fix: Leave the check on. Trust a private authority with `CURLOPT_CAINFO`.
    keywords: [curlopt_ssl_verifypeer]
    match:
      syntax:
        rule:
          kind: call_expression
          regex: '^curl_easy_setopt\([^,]+,\s*CURLOPT_SSL_VERIFYPEER,\s*(0L?|false|FALSE)\)$'
          not: { inside: { stopBy: end, any: [{ kind: if_statement, not: { regex: '^if\s*\(\s*curl\s*\)' } }, { kind: case_statement }, { kind: preproc_ifdef }] } }
    examples:
      flagged:
        - void f() { curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L); }
      clean:
        - void f() { if (insecure) curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L); }

  - id: c-temporary-name
    title: Temporary name taken before its file is made
    lens: security
    category: race-condition
    severity: medium
    confidence: medium
    cwe: [377]
    summary: Another user can put a link at the name before the file is opened, and so choose what is overwritten.
    fix: Use `mkstemp` or `mkdtemp`.
    keywords: [mktemp(, tmpnam(, tempnam(]
    match:
      syntax:
        rule:
          kind: call_expression
          has: { field: function, regex: '^(std::)?(mktemp|tmpnam|tempnam)$' }
          not: { inside: { stopBy: end, any: [{ kind: preproc_else }, { kind: function_definition, regex: 'O_EXCL|mkdir' }] } }
    examples:
      flagged:
        - void f() { fopen(tmpnam(NULL), "w"); }
      clean:
        - void f() { fdopen(mkstemp(name), "w"); }

  - id: c-append-bound
    title: '`strncat` bounded by the whole buffer'
    lens: security
    category: buffer-overflow
    severity: medium
    confidence: high
    cwe: [787]
    summary: The bound counts the bytes to append, not the buffer's size, so text that is already there pushes the copy past the end.
    fix: Use `strlcat` or `snprintf`, or subtract `strlen` of the buffer and 1.
    keywords: [strncat sizeof]
    match:
      syntax:
        rule:
          kind: call_expression
          all:
            - has: { field: function, regex: '^(std::)?strncat$' }
            - has:
                field: arguments
                all:
                  - has: { nthChild: 1, pattern: $BUFFER }
                  - has: { nthChild: 3, kind: sizeof_expression, has: { stopBy: end, pattern: $BUFFER } }
    examples:
      flagged:
        - void f() { strncat(path, name, sizeof(path)); }
      clean:
        - void f() { strncat(path, name, sizeof(path) - strlen(path) - 1); }

  - id: c-double-free
    title: Pointer freed twice
    lens: security
    category: memory-error
    severity: high
    confidence: high
    cwe: [415]
    summary: The pointer is freed again by the next statement, which corrupts the heap.
    fix: Remove one call, or free the pointer that was meant.
    keywords: [free(]
    match:
      syntax:
        rule:
          kind: expression_statement
          regex: '^free\([^()+]+\);$'
          pattern: $STATEMENT
          follows: { pattern: $STATEMENT }
    examples:
      flagged:
        - void f() { free(a->name); free(a->name); }
      clean:
        - void f() { free(a->name); free(a->path); }

  - id: c-freed-next
    title: List node read after it is freed
    lens: security
    category: memory-error
    severity: high
    confidence: high
    cwe: [416]
    summary: The loop frees a node and then reads its link to find the next one.
    fix: Save the link in a variable before freeing the node.
    keywords: [free( for]
    match:
      syntax:
        rule:
          kind: for_statement
          all:
            - has:
                field: update
                kind: assignment_expression
                all:
                  - has: { field: left, pattern: $NODE }
                  - has: { field: right, kind: field_expression, has: { field: argument, pattern: $NODE } }
            - has:
                field: body
                any:
                  - &frees { kind: expression_statement, regex: '^free\(\w+\);$', has: { has: { field: arguments, has: { pattern: $NODE } } } }
                  - { kind: compound_statement, has: { all: [*frees, { nthChild: { position: 1, reverse: true } }] } }
    examples:
      flagged:
        - void f() { for (n = head; n; n = n->next) { free(n->name); free(n); } }
      clean:
        - void f() { for (n = head; n; n = next) { next = n->next; free(n); } }

  - id: c-local-address
    title: Address of a local array returned
    lens: security
    category: memory-error
    severity: high
    confidence: high
    cwe: [562]
    summary: The array ends with the call, so the caller reads stack memory that has been reused.
    fix: Let the caller pass the buffer, or allocate it.
    keywords: [return char]
    match:
      syntax:
        rule:
          kind: return_statement
          regex: '^return \w+;$'
          has: { kind: identifier, pattern: $ARRAY }
          inside:
            kind: compound_statement
            inside: { kind: function_definition, has: { field: declarator, kind: pointer_declarator } }
            has: { kind: declaration, regex: '^(unsigned )?char\s', has: { kind: array_declarator, has: { field: declarator, pattern: $ARRAY } } }
    examples:
      flagged:
        - char *f() { char text[16]; fill(text); return text; }
      clean:
        - char *f() { static char text[16]; fill(text); return text; }

  - id: c-xml-entities
    title: XML parser loads external entities
    lens: security
    category: xml-external-entities
    severity: medium
    confidence: high
    cwe: [611]
    summary: A document can name a local file or a URL as an entity, and the parser reads it.
    fix: Leave `XML_PARSE_NOENT` out, or add `XML_PARSE_NO_XXE`.
    keywords: [xml_parse_noent]
    match:
      syntax:
        rule: { kind: call_expression, regex: '^xml(Ctxt)?Read\w+\([^;]*XML_PARSE_NOENT', not: { regex: NO_XXE } }
    examples:
      flagged:
        - void f() { xmlReadMemory(body, size, NULL, NULL, XML_PARSE_NOENT); }
      clean:
        - void f() { xmlReadMemory(body, size, NULL, NULL, XML_PARSE_NOENT | XML_PARSE_NO_XXE); }
