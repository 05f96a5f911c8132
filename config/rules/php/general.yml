rules:
  - id: php-request-executed
    title: Request data run as code or as a command
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [78, 94, 502]
    summary: A request parameter goes straight to a shell, `eval`, `unserialize` or `include`, which lets the sender run code on the server.
    fix: Choose from a fixed list of actions or files. Wrap a shell argument in `escapeshellarg`, and decode data with `json_decode`.
    keywords: &superglobals [$_get, $_post, $_request, $_cookie]
    match:
      syntax:
        utils: &request-data
          request:
            kind: subscript_expression
            regex: '^\$_(GET|POST|REQUEST|COOKIE)\['
          # Any other expression, such as a call or a cast, may have cleaned the value.
          carries-request:
            has:
              matches: request
              stopBy:
                not:
                  any:
                    - kind: arguments
                    - kind: argument
                    - kind: encapsed_string
                    - kind: parenthesized_expression
                    - { kind: binary_expression, has: { field: operator, regex: '^(\.|\?\?)$' } }
        rule:
          any:
            - kind: function_call_expression
              has: { field: function, regex: ^(eval|system|exec|shell_exec|passthru|popen|unserialize)$ }
            - kind: shell_command_expression
            - kind: include_expression
            - kind: include_once_expression
            - kind: require_expression
            - kind: require_once_expression
          matches: carries-request
    examples:
      flagged:
        - <?php system("ping " . $_GET["host"]);
        - <?php include $_GET["page"] . ".php";
        - <?php $cart = unserialize($_COOKIE["cart"]);
      clean:
        - <?php system("ping " . escapeshellarg($_GET["host"]));
        - <?php include $pages[$_GET["page"]];

  - id: php-reflected-xss
    title: Request data echoed without escaping
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: A request parameter is written into the page as it came, so a crafted link runs script in the visitor's browser.
    fix: Pass the value through `htmlspecialchars`.
    keywords: *superglobals
    match:
      syntax:
        utils: *request-data
        rule:
          any: [{ kind: echo_statement }, { kind: print_intrinsic }]
          matches: carries-request
    examples:
      flagged:
        - <?php echo "Hello " . $_GET["name"];
        - <h1>Search</h1><p><?php echo $_GET["q"]; ?></p>
      clean:
        - <?php echo "Hello " . htmlspecialchars($_GET["name"]);
        - '<?php echo $_GET["tab"] == "home" ? "active" : "";'
