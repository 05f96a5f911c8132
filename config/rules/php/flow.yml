sources:
  request:
    - name: '\$_(GET|POST|REQUEST|COOKIE)'
    - call: '\$request\.(input|get|query|post|all|header|cookie|(query|request)\.get)'
sanitizers:
  - call: intval|floatval|boolval|abs|count|strlen|md5|sha1|hash
  - syntax: { rule: { kind: cast_expression, regex: '^\(\s*(int|integer|float|double|bool)\s*\)' } }
guards:
  - { call: 'in_array|array_key_exists|is_numeric|is_int|ctype_(digit|alnum|alpha)', arguments: [0] }
  - { call: preg_match, arguments: [1] }
propagators:
  - { call: sprintf, builds: percent, template: 0 }
  - { call: array_push, into: 0 }
  - call: '[lr]?trim|strto(lower|upper)|substr|str_i?replace|stripslashes|implode|join|explode|(raw)?urldecode|base64_decode|json_decode|array_(merge|values|keys)|strval'
exits:
  - call: die|exit|abort
