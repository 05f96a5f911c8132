sources:
  request:
    - name: '(params|cookies)\[\]'
    - call: 'params\.(require|permit|fetch|dig)|request\.(params|body|headers|raw_post|query_string|path|url|referr?er)'
sanitizers:
  - call: 'Integer|Float|.*\.(to_i|to_f|size|length|count|\w+\?)'
guards:
  - { call: '.*\.(include|key|member)\?', arguments: [0] }
  - { call: '.*\.(in|match)\?', arguments: [receiver, 0] }
propagators:
  - { call: 'format|sprintf', builds: percent, template: 0 }
  - { call: '.*\.(push|append|concat)', into: receiver }
  - call: 'String|Array|JSON\.parse|Base64\.\w+|CGI\.unescape|.*\.(join|g?sub)'
exits:
  - call: raise|fail|halt|abort|exit
