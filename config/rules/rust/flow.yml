sources:
  request:
    - parameter: ':\s*(\w+::)*(Query|Path|Form|Json)<'
      unless: '<\(?([iu](8|16|32|64|size)|Uuid),?\)?>'
    - call: '(req|request)\.(query_string|match_info|headers|uri)'
sanitizers:
  - call: '.*\.(len|is_empty)'
  - { call: '.*\.parse', unless: 'Url|Uri|PathBuf' }
guards:
  - { call: '.*\.(contains|contains_key|is_match)', arguments: [0] }
propagators:
  - { call: format, builds: braces, template: 0 }
  - { call: 'write(ln)?', builds: braces, template: 1, into: 0 }
  - { call: '.*\.push_str', builds: concat, into: receiver }
  - { call: '.*\.(push|insert|extend)', into: receiver }
  - call: 'Some|Ok|vec|String\.from\w*|(.*\.)?(Path(Buf)?\.(new|from)|Url\.parse)|.*\.(join|replace)'
exits:
  - call: '(anyhow\.)?bail|panic|unreachable|(std\.)?process\.exit'
