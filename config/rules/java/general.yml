rules:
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
