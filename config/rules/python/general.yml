rules:
  - id: python-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The request accepts any certificate, so anyone on the network path can read and alter it.
    fix: Remove `verify=False`. For a private authority, give `verify` the path of its certificate.
    keywords: [verify false]
    match:
      syntax:
        rule:
          kind: call
          all:
            - has: { field: function, regex: '^(requests|httpx)\.|[sS]ession\.(get|post|put|patch|delete|head|request)$' }
            - has: { field: arguments, has: { kind: keyword_argument, regex: '^verify\s*=\s*False$' } }
    examples:
      flagged: ["requests.get(url, verify=False)", "self.session.post(url, json=body, verify=False)"]
      clean: ["requests.get(url, verify=bundle)", "archive.open(path, verify=False)"]

  - id: python-assert-tuple
    title: Assertion that can never fail
    lens: correctness
    category: logic-error
    severity: low
    confidence: high
    cwe: [571]
    summary: The parentheses make a tuple of the condition and its message, and a tuple with items is always true.
    fix: Write `assert condition, message` without parentheses around the pair.
    in_tests: true
    keywords: [assert]
    match:
      syntax:
        rule:
          kind: assert_statement
          has: { kind: tuple, nthChild: 1, regex: "," }
    examples:
      flagged: ['assert (total > 0, "empty order")']
      clean: ['assert (total > 0), "empty order"', "assert (a, b) == pair", "assert ok, (a, b)"]

  - id: python-peer-unverified
    title: Any certificate or host key accepted
    lens: security
    category: insecure-transport
    severity: medium
    confidence: medium
    cwe: [295]
    summary: The identity of the server is not checked, so anyone on the network path can pose as it.
    fix: Use `ssl.create_default_context()`, or load the known host keys.
    keywords: [_create_unverified_context, autoaddpolicy]
    match:
      syntax:
        rule:
          any:
            - { kind: attribute, regex: '^ssl\._create_unverified_context$' }
            - { kind: call, regex: '^[\w.]+\.set_missing_host_key_policy\([\w.]*AutoAddPolicy' }
          not: { inside: { stopBy: end, kind: if_statement } }
    examples:
      flagged:
        - context = ssl._create_unverified_context()
      clean:
        - |
          if insecure:
              context = ssl._create_unverified_context()

  - id: python-temporary-name
    title: Temporary file named before it is made
    lens: security
    category: insecure-file
    severity: low
    confidence: high
    cwe: [377]
    summary: Another user can put a file or a link at that name first.
    fix: Use `tempfile.mkstemp` or `NamedTemporaryFile`.
    keywords: [tempfile.mktemp]
    match:
      syntax:
        rule: { pattern: tempfile.mktemp($$$) }
    examples:
      flagged:
        - path = tempfile.mktemp()
      clean:
        - handle, path = tempfile.mkstemp()

  - id: python-world-writable
    title: File made writable by every user
    lens: security
    category: insecure-file
    severity: medium
    confidence: high
    cwe: [732]
    summary: Any account on the machine can replace its content.
    fix: Give write access to the owner alone, as with `0o644`.
    keywords: [chmod 777, chmod 666]
    match:
      syntax:
        rule: { kind: call, regex: '^[\w.]+\.chmod\(([^()]*,\s*)?0o?(777|666)\)$' }
    examples:
      flagged:
        - os.chmod(path, 0o777)
      clean:
        - os.chmod(path, 0o777 & ~umask)

  - id: python-failure-swallowed
    title: Failed check or commit ignored
    lens: correctness
    category: swallowed-error
    severity: low
    confidence: medium
    cwe: [390]
    summary: Every exception is dropped, so the code goes on as if the check had passed or the data had been saved.
    fix: Catch the exceptions that you expect, and handle or log them.
    keywords: [except pass commit(, except pass verify, except pass authorize(, except pass check_perm]
    if_file: 'except[^\n]*:\s*pass\b'
    match:
      syntax:
        rule:
          kind: except_clause
          regex: '^except(\s+(Base)?Exception(\s+as \w+)?)?:\s*pass$'
          inside: { has: { field: body, regex: '\b(commit|verify\w*|authorize|check_permissions?)\([^\n]*$' } }
    examples:
      flagged:
        - |
          try:
              db.commit()
          except Exception:
              pass
      clean:
        - |
          try:
              db.commit()
          except Busy:
              pass

  - id: python-exception-not-raised
    title: Exception made but not raised
    lens: correctness
    category: logic-error
    severity: medium
    confidence: high
    cwe: [390]
    summary: The exception is created and dropped, so the code carries on past the error.
    fix: Put `raise` before it.
    keywords: [error(, exception(, permissiondenied(]
    match:
      text:
        regex: '(?m):[ \t]*\r?\n[ \t]+(?P<at>((Value|Type|Key|Runtime|NotImplemented|Permission|Validation)Error|(HTTP)?Exception|PermissionDenied)\(f?[''"][^\n]*\))[ \t]*\r?$'
    examples:
      flagged:
        - |
          if size < 0:
              ValueError("negative size")
      clean:
        - |
          if size < 0:
              raise ValueError("negative size")

  - id: python-or-literal
    title: Condition that is always true
    lens: correctness
    category: logic-error
    severity: medium
    confidence: high
    cwe: [571]
    summary: '`x == "a" or "b"` tests the string `"b"` on its own, and that is always true.'
    fix: Write `x in ("a", "b")`.
    keywords: [if == or]
    match:
      text:
        regex: '(?m)^[ \t]*(el)?if [\w.]+ == [''"][^''"\n]*[''"]( or [''"][^''"\n]+[''"])+:'
    examples:
      flagged:
        - |
          if role == "admin" or "owner":
              enter()
      clean:
        - |
          if role == "admin" or "owner" in roles:
              enter()
