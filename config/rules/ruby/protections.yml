rules:
  - id: ruby-mass-assignment
    title: Every parameter is permitted
    lens: security
    category: mass-assignment
    severity: medium
    confidence: medium
    cwe: [915]
    summary: The sender can set any attribute of the record, such as its role or owner.
    fix: List the attributes in `permit`.
    keywords: [permit!, to_unsafe_h]
    match:
      syntax:
        rule:
          kind: call
          regex: '^params(\.require\(:\w+\)|\[:\w+\])\.(permit!|to_unsafe_h(ash)?)$'
          inside:
            any:
              - { kind: argument_list, inside: { has: { field: method, regex: '^(new|create|update|update_attributes|assign_attributes)!?$' } } }
              - inside: { kind: method, has: { field: name, regex: _params$ } }
    examples:
      flagged: ["user.update(params.require(:user).permit!)", "def user_params\n  params.require(:user).permit!\nend"]
      clean: ["user.update(params.require(:user).permit(:name))", "url_for(params.permit!)"]

  - id: ruby-csrf-off
    title: CSRF check switched off for the whole application
    lens: security
    category: cross-site-request-forgery
    severity: medium
    confidence: high
    cwe: [352]
    summary: Any other site can submit forms here in the name of a signed-in visitor.
    fix: Skip the check only in controllers that use no cookies, such as webhooks.
    keywords: [applicationcontroller skip_]
    match:
      syntax:
        rule:
          regex: '^(skip_before_action[ (]:verify_authenticity_token\)?|skip_forgery_protection)$'
          any: [{ kind: call }, { kind: identifier }]
          inside: { inside: { kind: class, has: { field: name, regex: ^ApplicationController$ } } }
    examples:
      flagged: ["class ApplicationController < ActionController::Base\n  skip_forgery_protection\nend"]
      clean: ["class HooksController < ApplicationController\n  skip_forgery_protection\nend"]

  - id: ruby-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: Any certificate is accepted here, so anyone on the network path can read and alter the traffic.
    fix: Leave the check on. Trust a private authority with `ca_file`.
    keywords: [verify_none]
    match:
      syntax:
        rule:
          any: [{ kind: assignment }, { kind: pair }]
          regex: '^\S*verify_(mode|ssl)\s*(=|:|=>)\s*OpenSSL::SSL::VERIFY_NONE$'
          not: { inside: { stopBy: end, any: [{ kind: if }, { kind: unless }, { kind: if_modifier }, { kind: unless_modifier }, { kind: when }] } }
    examples:
      flagged: ["http.verify_mode = OpenSSL::SSL::VERIFY_NONE"]
      clean: ["http.verify_mode = OpenSSL::SSL::VERIFY_NONE if insecure"]

  - id: ruby-jwt-unverified
    title: Token read without verification
    lens: security
    category: authentication
    severity: medium
    confidence: medium
    cwe: [347]
    summary: With `false` as its third argument, `JWT.decode` accepts any signature, so the claims can be forged.
    fix: Pass the key, `true` and the algorithm.
    keywords: [jwt.decode]
    match:
      text: { regex: 'JWT\.decode\([^,\n]+,[^,\n]+,\s*false\b', unless_file: 'JWT\.decode\([^,]+,[^,]+,\s*true' }
    examples:
      flagged: ["JWT.decode(token, nil, false)"]
      clean: ['JWT.decode(token, key, true, algorithm: "HS256")']

  - id: ruby-password-fast-hash
    title: Password hashed with a fast hash
    lens: security
    category: weak-password-hash
    severity: medium
    confidence: high
    cwe: [916]
    summary: If the hashes leak, billions of guesses a second can be tried against them.
    fix: Use `has_secure_password`, or bcrypt directly.
    keywords: ["digest:: password"]
    match:
      syntax:
        rule: { kind: call, regex: '^Digest::(MD5|SHA\d+)\.(hex|base64)?digest\(([\w.@]*password|params\[:password\])[ )]' }
    examples:
      flagged: ["self.password = Digest::MD5.hexdigest(password)"]
      clean: ["Digest::SHA256.hexdigest(password_reset_token)"]

  - id: ruby-weak-cipher
    title: Broken cipher or mode
    lens: security
    category: weak-cryptography
    severity: medium
    confidence: high
    cwe: [327]
    summary: DES and RC4 are broken, and ECB encrypts equal blocks alike, which reveals them.
    fix: Use `aes-256-gcm` with a fresh random IV.
    keywords: ["openssl::cipher"]
    match:
      syntax:
        rule: { kind: call, regex: '(?i)^OpenSSL::Cipher(::AES\d*)?\.new\(([''"](des|rc[24]|bf)[^)]*|[^)]*\becb.?)\)$' }
    examples:
      flagged: ['OpenSSL::Cipher.new("aes-128-ecb")']
      clean: ['OpenSSL::Cipher.new("aes-256-gcm")']

  - id: ruby-predictable-secret
    title: Secret made with rand
    lens: security
    category: weak-randomness
    severity: medium
    confidence: medium
    cwe: [338]
    summary: The output of `rand` can be predicted, so this secret can be guessed.
    fix: Use `SecureRandom`.
    keywords: [rand token, rand secret, rand password, rand otp]
    match:
      syntax:
        rule:
          kind: assignment
          all:
            - has: { field: left, regex: '(token|secret|password|otp|api_key|reset_code)$' }
            - has: { field: right, regex: '(^|[( {]|Random\.)rand\b', not: { regex: SecureRandom } }
    examples:
      flagged: ["self.reset_token = rand(36**8).to_s(36)"]
      clean: ["self.otp = SecureRandom.rand(10**6)"]

  - id: ruby-line-anchors
    title: Validation anchored to a line
    lens: security
    category: input-validation
    severity: low
    confidence: high
    cwe: [777]
    summary: In Ruby `^` and `$` match at each line, so a value passes if any one of its lines does.
    fix: Use `\A` and `\z`.
    keywords: [validates /^]
    match:
      text: { regex: '(?m)^[ \t]*validates\w*\s.*(with:|:with =>)\s*(?<at>/\^.*\$/)' }
    examples:
      flagged: ['validates :slug, format: { with: /^\w+$/, multiline: true }']
      clean: ['validates :slug, format: { with: /\A\w+\z/ }']
