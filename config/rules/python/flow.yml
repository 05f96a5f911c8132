sources:
  request:
    - name: '(.*\.)?(request|req)\.(args|form|values|data|json|cookies|headers|files|body|stream|url|path|full_path|query_string|query|query_params|path_params|params|match_info|GET|POST|COOKIES|FILES|META)'
    - call: '(.*\.)?(request|req)\.(get_json|get_data|get_full_path|post|text)|self\.get_(query_|body_)?arguments?'
    - parameter: '^\w+(\s*:\s*(str|Optional\[str\]|Annotated\[str|dict|list\[str\]).*|\s*=.*)?$'
      function: '@\w+\.(route|get|post|put|patch|delete|websocket)\(\s*[''"](/|[''"])'
      unless: '^request\b|Depends\('
sanitizers:
  - call: 'int|float|bool|len|round|abs|hash|(uuid\.)?UUID|(decimal\.)?Decimal|.*\.(hexdigest|count|index|startswith|endswith)'
guards:
  - syntax: { rule: { pattern: $VALUE in $_ } }
  - { syntax: { rule: { pattern: $VALUE not in $_ } }, safe_if: fails }
  - { call: '.*\.(isdigit|isdecimal|isnumeric|isalnum|isalpha|isidentifier)', arguments: [receiver] }
  - { call: '.*\.(fullmatch|match)', arguments: [any] }
propagators:
  - { call: '.*\.format(_map)?', builds: braces, template: receiver }
  - { call: '.*\.(append|extend|add|insert|update|setdefault)', into: receiver }
  - call: 'str|bytes|repr|list|tuple|set|dict|sorted|reversed|enumerate|zip|next|iter|.*\.(join|replace|substitute|safe_substitute)'
  - call: 'json\.loads?|base64\.\w+|(urllib\.parse\.)?(unquote(_plus)?|urljoin|urlparse|urlsplit|parse_qs)|(textwrap\.)?dedent|(io\.)?(Bytes|String)IO|(pathlib\.)?Path|os\.path\.(abspath|normpath|realpath|expanduser)'
exits:
  - call: '(flask\.)?abort|(sys\.)?exit'
