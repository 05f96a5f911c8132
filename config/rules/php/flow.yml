sources:
  request:
    - name: '\$_(GET|POST|REQUEST|COOKIE)'
    - { name: '\$_SERVER\[\]', with: '\[.(HTTP_(USER_AGENT|REFERER|X_\w+|CLIENT_IP)|QUERY_STRING|PHP_SELF|PATH_INFO).\]' }
    - { name: '\$_FILES(\[\])+', with: '\[.(name|type).\]' }
    - { call: file_get_contents, with: 'php://input' }
    - { call: filter_input, unless: 'FILTER_(VALIDATE_(INT|FLOAT|BOOL|IP)|SANITIZE)' }
    # Laravel, Symfony, PSR-7, CodeIgniter and WordPress.
    - call: '(\$request|\$this\.request|request\(\)|Request|Input)\.(input|get|query|post|all|only|string|header|cookie|getContent|getQueryParams|getParsedBody|getVar|getPost|getGet|get_param|(query|request|cookies|headers)\.(get|all))|\$this\.input\.(get|post|cookie)|.*\.getClientOriginalName'
    - { call: request, with: '^request\([''"]\w+[''"]' }
    # Laravel reads an unknown property from the input.
    - name: '\$request\.\w+'
      unless: '->(query|request|attributes|headers|cookies|files|server|user)$'
      syntax: { rule: { kind: member_access_expression, inside: { stopBy: end, has: { field: parameters, regex: '[(, ]\w*Request \$request' } } } }
sanitizers:
  - call: 'intval|floatval|boolval|absint|abs|count|strlen|md5|sha1|hash'
  - syntax: { rule: { kind: cast_expression, regex: '^\(\s*(int|integer|float|double|bool)\s*\)' } }
  - { call: preg_replace, with: '^preg_replace\(\s*..(\[\^|\\[WD])' }
guards:
  - { call: 'in_array|array_key_exists|is_numeric|is_int|ctype_(digit|xdigit|alnum|alpha)', arguments: [0] }
  - { call: preg_match, arguments: [1] }
  - { call: '(?i)(.*\.)?(is_?(valid|safe|allowed)\w*)', arguments: [0] }
  - { call: filter_var, arguments: [0], with: 'FILTER_VALIDATE_(INT|FLOAT|IP)' }
  - syntax: { rule: { kind: function_call_expression, regex: '^isset\(\s*\$[^_]', has: { has: { has: { kind: subscript_expression, has: { nthChild: 2, pattern: $VALUE } } } } } }
  # The literal comes first in much PHP.
  - syntax: { rule: { kind: binary_expression, regex: '^''[^'']*''\s*===?\s', has: { field: right, pattern: $VALUE } } }
  - { syntax: { rule: { kind: binary_expression, regex: '^''[^'']*''\s*!==?\s', has: { field: right, pattern: $VALUE } } }, safe_if: fails }
propagators:
  - { call: sprintf, builds: percent, template: 0 }
  - { call: array_push, into: 0 }
  - call: '[lr]?trim|strto(lower|upper)|ucfirst|nl2br|(mb_)?substr|str_i?replace|preg_replace|stripslashes|wp_unslash|implode|join|explode|(raw)?urldecode|base64_decode|json_decode|array_(merge|values|keys)|strval'
exits:
  - call: die|exit|abort|wp_die|wp_send_json(_error)?
  - name: die|exit
