sources:
  request:
    - name: '(params|cookies)\[\]'
      unless: '^params\[:(controller|action)\]'
    - call: 'params\.(require|permit|expect|fetch|dig|to_unsafe_h)|request\.(params|body|headers|cookies|raw_post|query_string|query_parameters|user_agent)'
sanitizers:
  - call: 'Integer|Float|.*\.(to_i|to_f|to_d|to_date|to_time|size|length|count|parameterize|shellescape|presence_in|\w+\?)'
  - { call: '.*\.(gsub|delete)', with: '\((/\[\^|/\\[WD]|[''"]\^)' }
guards:
  - { call: '.*\.(include|key|has_key|member)\?', arguments: [0] }
  - { call: '.*\.exclude\?', arguments: [0], safe_if: fails }
  - { call: '.*\.(in|match)\?|.*\.match', arguments: [receiver, 0] }
  - { call: '(.*\.)?(valid|safe|allowed)_\w+\?', arguments: [0] }
  - syntax: { rule: { pattern: $VALUE =~ $PATTERN } }
  - { syntax: { rule: { pattern: $VALUE !~ $PATTERN } }, safe_if: fails }
propagators:
  - { call: 'format|sprintf', builds: percent, template: 0 }
  - { call: '.*\.(push|append|concat)', into: receiver }
  - call: 'String|Array|URI(\.parse)?|JSON\.parse|Base64\.\w*decode64|CGI\.unescape|Arel\.sql|File\.expand_path|Pathname\.new|.*\.(join|g?sub)'
exits:
  - call: raise|fail|halt|abort|exit
