rules:
  - id: java-sql-injection
    title: Value joined into an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: medium
    cwe: [89]
    summary: A variable is concatenated into the statement where a value belongs. Whoever controls it can rewrite the query.
    fix: Use a `PreparedStatement` with `?` placeholders, and set each value on it.
    keywords: [select from where, insert into values, update set where, delete from where]
    match:
      syntax:
        rule:
          kind: binary_expression
          all:
            - has: { field: left, regex: '(?i)([=<>]|\slike|values\s*\(|'',)\s*[''%]*"$' }
            - not: { has: { field: right, regex: '^["0-9]|^([A-Za-z_.]+\.)?[A-Z][A-Z0-9_]+$|(?i:quote|escape|placeholder)' } }
            - regex: '(?is)^"\s*(select\s.*from\s.*where\s|insert\s+into\s|update\s+[^ ]+\s+set\s|delete\s+from\s)'
    examples:
      flagged:
        - class A { void f() { s.executeQuery("SELECT * FROM users " + "WHERE name = '" + name + "'"); } }
      clean:
        - class A { void f() { c.prepareStatement("SELECT * FROM " + table + " WHERE name = ?"); } }
        - class A { void f() { s.executeQuery("SELECT * FROM users WHERE role = " + Role.ADMIN); } }

  - id: java-weak-cipher
    title: Broken cipher or ECB mode
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [327]
    summary: DES, RC2 and RC4 are broken, and ECB, which a bare "AES" selects, shows which blocks of the plaintext are equal.
    fix: Use "AES/GCM/NoPadding" with a fresh nonce for each message.
    keywords: [cipher.getinstance]
    match:
      syntax:
        rule:
          kind: method_invocation
          regex: '^(javax\.crypto\.)?Cipher\.getInstance\(\s*"(?i:(DES|DESede|RC2|RC4|ARCFOUR)["/]|AES("|/ECB/))'
          has: { field: name, regex: ^getInstance$ }
    examples:
      flagged:
        - class A { Cipher c = Cipher.getInstance("AES"); }
        - class A { Cipher c = Cipher.getInstance("DES/CBC/PKCS5Padding"); }
      clean:
        - class A { Cipher c = Cipher.getInstance("AES/GCM/NoPadding"); }
        - class A { Cipher c = Cipher.getInstance("RSA/ECB/OAEPPadding"); }

  - id: java-string-identity
    title: String compared by identity
    lens: correctness
    category: logic-error
    severity: low
    confidence: medium
    cwe: [597]
    summary: "`==` asks whether two strings are one object, so an equal string that was made at run time does not match."
    fix: Use `"text".equals(value)`.
    keywords: ["==", "!="]
    match:
      syntax:
        rule:
          kind: binary_expression
          all:
            - has: { field: operator, regex: "^[=!]=$" }
            - has: { kind: string_literal }
    examples:
      flagged: ['class A { boolean f() { return role == "admin"; } }']
      clean: ['class A { boolean f() { return role != null && "admin".equals(role); } }']
