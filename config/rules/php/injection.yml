rules:
  - id: php-request-command
    title: Request data in a shell command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request becomes part of a command that a shell runs, so the sender can run commands on the server.
    fix: Wrap each argument in `escapeshellarg`, or give `proc_open` an array.
    keywords: [system(, exec(, passthru, popen, proc_open, fromshellcommandline, "` $_"]
    match:
      flow:
        from: [request]
        sinks:
          - { call: 'system|exec|shell_exec|passthru|popen|proc_open|Process\.fromShellCommandline', arguments: [0], unless: '^\w+\(\s*\[' }
          - syntax: { rule: { kind: shell_command_expression } }
    examples:
      flagged: ['<?php $host = trim($_GET["host"]); system("ping " . $host);', '<?php $dir = $_GET["d"]; $out = `ls $dir`;']
      clean: ['<?php system("ping " . escapeshellarg($_GET["host"]));']

  - id: php-request-executed
    title: Request data run as code
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [94]
    summary: The sender writes PHP code or a template's source, or names the function to call, and so can run code on the server.
    fix: Choose from a fixed table of actions or templates.
    keywords: [eval, create_function, call_user_func, createtemplate, "blade::render"]
    match:
      flow:
        from: [request]
        sinks:
          - { call: 'eval|.*\.createTemplate|Blade\.render', arguments: [0] }
          - { call: create_function, arguments: [1] }
          - { call: 'call_user_func(_array)?', arguments: [0], with: '^\w+\(\s*\$_' }
    examples:
      flagged: ['<?php eval("return " . $_POST["formula"] . ";");', '<?php $twig->createTemplate("Hi " . $request->get("name"));']
      clean: ['<?php call_user_func($actions[$_GET["do"]]);']

  - id: php-request-included
    title: Request data chooses a file to include
    lens: security
    category: file-inclusion
    severity: critical
    confidence: high
    cwe: [98]
    summary: The sender can have any file on the server run as PHP, such as an upload or a log that they wrote to.
    fix: Look the file up in a fixed table.
    keywords: [include $_, require $_, include $request, require $request]
    match:
      flow:
        from: [request]
        sinks:
          - syntax: { rule: { any: [{ kind: include_expression }, { kind: include_once_expression }, { kind: require_expression }, { kind: require_once_expression }] } }
        guards: &path-checks
          - { call: 'str_starts_with', arguments: [0], whole: true }
          - { call: 'str_contains', arguments: [0], with: '\.\.', safe_if: fails }
          - { call: validate_file, arguments: [0], safe_if: returns }
          - { call: 'strpos', arguments: [0], with: ',\s*(.\.\.|\$\w*(?i:dir|base|root))', safe_if: returns }
    examples:
      flagged: ['<?php $page = $_GET["page"] ?? "home"; include "pages/$page.php";']
      clean: ['<?php include $pages[$_GET["page"]];', '<?php $p = $_GET["p"]; if (isset($pages[$p])) { include "$p.php"; }']

  - id: php-request-unserialized
    title: Request data given to unserialize
    lens: security
    category: unsafe-deserialization
    severity: critical
    confidence: high
    cwe: [502]
    summary: The sender can build objects of any loaded class, and their destructors often lead to running code.
    fix: Use `json_decode`.
    keywords: [unserialize]
    match:
      flow:
        from: [request]
        sinks: [{ call: '(maybe_)?unserialize', arguments: [0], unless: allowed_classes }]
    examples:
      flagged: ['<?php $cart = unserialize(base64_decode($_COOKIE["cart"]));']
      clean: ['<?php unserialize($_COOKIE["cart"], ["allowed_classes" => false]);']

  - id: php-request-extracted
    title: Request parameters turned into variables
    lens: security
    category: mass-assignment
    severity: high
    confidence: high
    cwe: [621]
    summary: The sender can overwrite any variable in scope, such as one that says who is signed in.
    fix: Read each parameter by its name.
    keywords: [extract( $_]
    match:
      syntax:
        rule: { kind: function_call_expression, regex: '^extract\(\s*\$_(GET|POST|REQUEST|COOKIE)\s*\)' }
    examples:
      flagged: ["<?php extract($_POST);"]
      clean: ["<?php extract($_POST, EXTR_SKIP);"]

  - id: php-reflected-xss
    title: Request data echoed without escaping
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: Data from the request is written into the page as it came, so a crafted link runs script in the visitor's browser.
    fix: Pass the value through `htmlspecialchars`.
    keywords: &request [$_get, $_post, $_request, $_cookie, $_server, $_files, request, input]
    match:
      flow:
        from: [request]
        sinks:
          - syntax: { rule: { any: [{ kind: echo_statement }, { kind: print_intrinsic }] } }
          - { call: 'printf|die|exit', arguments: [0] }
        propagators: [{ call: printf, builds: percent, template: 0 }]
        sanitizers: [{ call: 'str_replace', with: '[''"]<[''"]' }]
    examples:
      flagged:
        - <?php $name = $_GET["name"] ?? ""; echo "Hello $name";
        - <h1>Search</h1><p><?php echo $_GET["q"]; ?></p>
      clean:
        - <?php echo "Hello " . htmlspecialchars($_GET["name"]);
        - '<?php echo $_GET["tab"] == "home" ? "active" : "";'

  - id: php-short-echo-xss
    title: Request data in a template without escaping
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: A request parameter is written into the page as it came, so a crafted link runs script in the visitor's browser.
    fix: Pass the value through `htmlspecialchars`.
    keywords: ["<?= $_"]
    match:
      # The grammar does not read short echo tags.
      text: { regex: '<\?=\s*(\$_(GET|POST|REQUEST|COOKIE)\[[^\]]+\]|\$_SERVER\[.PHP_SELF.\])\s*(\?\?[^?]*)?;?\s*\?>' }
    examples:
      flagged: ['<p><?= $_GET["q"] ?? "" ?></p>']
      clean: ['<p><?= htmlspecialchars($_GET["q"]) ?> <?= $_GET["q"] ? "yes" : "no" ?></p>']

  - id: php-blade-unescaped
    title: Request data in a Blade template with escaping switched off
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: '`{!! !!}` writes the value into the page as it came, so a crafted link runs script in the visitor''s browser.'
    fix: Use `{{ }}`.
    keywords: ["{!!"]
    match:
      text: { regex: '\{!!\s*(request\([''"]|old\(|(request\(\)|\$request)->(input|get|query)\(|\$_(GET|POST|REQUEST))' }
    examples:
      flagged: ["<p>{!! request('q') !!}</p>"]
      clean: ["<p>{{ request('q') }} {!! $footer !!}</p>"]

  - id: php-request-path
    title: Request data in a file path
    lens: security
    category: path-traversal
    severity: high
    confidence: high
    cwe: [22]
    summary: The sender chooses which file is read, written or removed. PHP's file functions also open URLs.
    fix: Keep only `basename($name)`, or check that the `realpath` starts with the folder. Make up the names of uploads.
    keywords: *request
    match:
      flow:
        from: [request]
        harmless_after: '^https?://[^/]+[/?]'
        sinks:
          - { call: 'file_(get|put)_contents|fopen|readfile|file|unlink|rmdir|scandir|opendir|show_source|highlight_file|response\(\)\.(download|file)|BinaryFileResponse|File\.(get|put|delete)', arguments: [0] }
          - { call: copy|rename, arguments: [0, 1] }
          - { call: move_uploaded_file, arguments: [1] }
        propagators: [{ call: 'realpath|(storage|public|base)_path' }]
        sanitizers: [{ call: str_replace, with: '^str_replace\(\s*.\.\..,' }]
        guards: *path-checks
    examples:
      flagged: ['<?php readfile("docs/" . $_GET["file"]);', '<?php move_uploaded_file($_FILES["f"]["tmp_name"], "up/" . $_FILES["f"]["name"]);']
      clean: ['<?php readfile("docs/" . basename($_GET["file"]));', '<?php file_get_contents($_FILES["f"]["tmp_name"]);']

  - id: php-request-forgery
    title: Request data chooses the host of an outgoing request
    lens: security
    category: server-side-request-forgery
    severity: high
    confidence: high
    cwe: [918]
    summary: The sender can make the server call internal services or the cloud's metadata address.
    fix: Parse the URL, and check its host against a fixed list.
    keywords: [curl_, wp_remote_, "http::", client request, fsockopen]
    match:
      flow:
        from: [request]
        harmless_after: '^(\w+://[^/]+[/?#]|/[^/]|[^/:]+[/?])'
        sinks:
          - { call: 'curl_init|fsockopen|wp_remote_(get|post|head|request)|Http\.(get|post|put|delete)|(\$|\$this\.)(http|httpClient|guzzle)\.(get|post)', arguments: [0] }
          - { call: curl_setopt, arguments: [2], with: CURLOPT_URL }
          - { call: '.*[cC]lient\.request', arguments: [1] }
        guards: &host-checks [{ call: 'parse_url|str_starts_with', arguments: [0], safe_if: returns }]
    examples:
      flagged: ['<?php curl_setopt($curl, CURLOPT_URL, $_POST["url"]);']
      clean: ['<?php curl_init("https://api.example.com/?q=" . $_GET["q"]);']

  - id: php-open-redirect
    title: Request data chooses where to redirect
    lens: security
    category: open-redirect
    severity: medium
    confidence: high
    cwe: [601]
    summary: A link to this site can send its visitor on to any other, which makes phishing credible.
    fix: Check the target's host against a fixed list. WordPress has `wp_safe_redirect`.
    keywords: ["header( location:", redirect]
    match:
      flow:
        from: [request]
        harmless_after: '^(?i:location:\s*)?(\w+://[^/]+[/?#]|/[^/]|[^/:]*(/[^/]|\?)|[^/:]+/)'
        sinks:
          - { call: header, arguments: [0], with: '(?i)^header\(\s*.location:' }
          - { call: 'wp_redirect|redirect|(redirect\(\)|Redirect)\.(to|away)|RedirectResponse|\$this\.redirect', arguments: [0] }
        sanitizers: [{ name: '\$_SERVER\[\]' }]
        guards: *host-checks
    examples:
      flagged: ['<?php header("Location: " . $_GET["next"]);']
      clean: ['<?php header("Location: /item.php?id=" . $_GET["id"]);']

  - id: php-request-xml-entities
    title: Request XML parsed with external entities
    lens: security
    category: xml-external-entities
    severity: high
    confidence: high
    cwe: [611]
    summary: With `LIBXML_NOENT`, the parser replaces entities, so the sender can read the server's files.
    fix: Remove the flag.
    keywords: [libxml_noent]
    match:
      flow:
        from: [request]
        sinks: [{ call: 'simplexml_load_string|SimpleXMLElement|.*\.loadXML', arguments: [0], with: LIBXML_NOENT }]
    examples:
      flagged: ['<?php $doc->loadXML(file_get_contents("php://input"), LIBXML_NOENT);']
      clean: ['<?php $doc->loadXML($_POST["xml"]);']
