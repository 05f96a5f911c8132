rules:
  - id: php-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: Any certificate is accepted here, so anyone on the network path can read and alter the traffic.
    fix: Leave the check on. Trust a private authority with `CURLOPT_CAINFO` or `cafile`.
    keywords: [curlopt_ssl_verifypeer, verify_peer, withoutverifying]
    match:
      syntax:
        rule:
          any:
            - { kind: function_call_expression, regex: '(?i)^curl_setopt\([^,]+,\s*CURLOPT_SSL_VERIFYPEER,\s*(false|0)\s*\)' }
            - { kind: array_element_initializer, regex: '(?i)^(CURLOPT_SSL_VERIFYPEER|.verify_peer.)\s*=>\s*(false|0)$' }
            - { kind: scoped_call_expression, regex: '^Http::withoutVerifying\(\)$' }
          not: { inside: { stopBy: end, kind: if_statement } }
    examples:
      flagged: ["<?php curl_setopt($curl, CURLOPT_SSL_VERIFYPEER, false);"]
      clean: ["<?php if ($insecure) { curl_setopt($curl, CURLOPT_SSL_VERIFYPEER, false); }"]

  - id: php-password-fast-hash
    title: Password hashed with a fast hash
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: high
    cwe: [916]
    summary: If the hashes leak, billions of guesses a second can be tried against them.
    fix: Use `password_hash` and `password_verify`.
    keywords: [md5( pass, sha1( pass, hash( pass]
    match:
      syntax:
        rule:
          kind: function_call_expression
          regex: '(?i)^((md5|sha1)\(|hash\(\s*.(md5|sha\d+).,)\s*(\$salt\s*\.\s*)?\$(\w*passw(or)?d|_POST\[.pass\w*.\]|request->password)(\s*\.\s*\$salt)?\s*\)$'
    examples:
      flagged: ['<?php $hash = md5($_POST["password"]);']
      clean: ["<?php $key = md5($url); password_hash($password, PASSWORD_DEFAULT);"]

  - id: php-predictable-secret
    title: Secret made from a predictable value
    lens: security
    category: weak-randomness
    severity: medium
    confidence: medium
    cwe: [338]
    summary: '`rand`, `mt_rand` and `uniqid` can be predicted, so this secret can be guessed.'
    fix: Use `random_bytes` or `random_int`.
    keywords: [rand(, uniqid(]
    match:
      syntax:
        rule:
          kind: assignment_expression
          all:
            - has: { field: left, regex: '(?i)(token|secret|password|otp|api_?key|reset_?code)([''"]\])?$' }
            - has: { field: right, regex: '(^|[( ])(rand|mt_rand|uniqid)\(' }
    examples:
      flagged: ["<?php $token = md5(uniqid());"]
      clean: ["<?php $token = bin2hex(random_bytes(16)); $delay = rand(1, 5);"]

  - id: php-weak-cipher
    title: Broken cipher or mode
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [327]
    summary: DES and RC4 are broken, and ECB encrypts equal blocks alike, which reveals them.
    fix: Use `sodium_crypto_secretbox`, or `aes-256-gcm` with a fresh random IV.
    keywords: [openssl_encrypt]
    match:
      syntax:
        rule: { kind: function_call_expression, regex: '(?i)^openssl_encrypt\([^,]+,\s*[''"](des|rc[24]|bf|[\w-]+-ecb)' }
    examples:
      flagged: ['<?php openssl_encrypt($text, "AES-128-ECB", $key);']
      clean: ['<?php openssl_encrypt($text, "aes-256-gcm", $key, 0, $iv, $tag);']

  - id: php-loose-hash-comparison
    title: Hash compared with ==
    lens: security
    category: authentication
    severity: medium
    confidence: high
    cwe: [697]
    summary: '`==` compares strings such as `0e123` as numbers, so different hashes can be equal.'
    fix: Use `hash_equals`.
    keywords: [hash_hmac(, md5( pass, sha1( pass]
    match:
      syntax:
        rule:
          kind: binary_expression
          all:
            - has: { field: operator, regex: '^[=!]=$' }
            - has: { kind: function_call_expression, regex: '^(hash_hmac\(|(md5|sha1)\(.*pass)' }
    examples:
      flagged: ['<?php if ($given == hash_hmac("sha256", $body, $key)) { run(); }']
      clean: ['<?php if (hash_equals(hash_hmac("sha256", $body, $key), $given)) { run(); }']

  - id: php-mass-assignment
    title: Whole request stored with the model's guard off
    lens: security
    category: mass-assignment
    severity: high
    confidence: high
    cwe: [915]
    summary: The sender can set any column of the record, such as its role or owner.
    fix: Store `$request->validated()` or `$request->only([...])`.
    keywords: [forcefill, forcecreate]
    match:
      text: { regex: '\bforce(Fill|Create)\(\s*(\$request|request\(\))->(all|input)\(\)' }
    examples:
      flagged: ["<?php $user->forceFill($request->all())->save();"]
      clean: ["<?php $user->forceFill($request->only(['name']))->save();"]

  - id: php-csrf-off
    title: CSRF check switched off for every route
    lens: security
    category: cross-site-request-forgery
    severity: medium
    confidence: high
    cwe: [352]
    summary: Any other site can submit forms here in the name of a signed-in visitor.
    fix: Exempt only the routes that use no cookies, such as webhooks.
    keywords: [csrf except]
    match:
      text: { regex: '(\$except\s*=|validateCsrfTokens\(\s*except:)\s*\[\s*[''"]/?\*[''"]' }
    examples:
      flagged: ["<?php class VerifyCsrfToken { protected $except = ['*']; }"]
      clean: ["<?php class VerifyCsrfToken { protected $except = ['stripe/*']; }"]
