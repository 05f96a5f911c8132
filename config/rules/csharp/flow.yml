sources:
  request:
    - name: '(.*\.)?Request(\[\]|\.(Query|QueryString|Form|Params|Headers|Cookies|Body|RouteValues))'
    - parameter: '\[From(Query|Route|Body|Form|Header)\b'
      unless: '\b(int|long|bool|double|decimal|Guid)\??\s+\w+'
    - { parameter: '^string\??\s', function: '\[(Http(Get|Post|Put|Patch|Delete)|Route)\b' }
    # A handler of a minimal API.
    - parameter: '^string\??\s'
      syntax: { rule: { inside: { inside: { kind: lambda_expression, inside: { inside: { inside: { regex: '^\w+\.Map(Get|Post|Put|Patch|Delete)\(' } } } } } } }
    - { parameter: '^string\??\s', function: '\bOn(Get|Post)\w*\(' }
sanitizers:
  - call: '(int|long|bool|double|decimal|Int32|Int64|Guid)\.Parse|Convert\.To(Int\d+|Boolean|Double|Decimal)'
  - name: '.*\.(Length|Count)'
guards:
  - { call: '.*\.(Contains|ContainsKey|IsMatch|TryParse)', arguments: [0] }
propagators:
  - { call: '[sS]tring\.Format', builds: braces, template: 0 }
  - { call: '.*\.AppendFormat', builds: braces, template: 0, into: receiver }
  - { call: '.*\.Append(Line)?', builds: concat, into: receiver }
  - { call: '[sS]tring\.Concat', builds: concat }
  - { call: '.*\.Add(Range)?', into: receiver }
  - call: 'StringBuilder|Uri|Path\.Combine|Convert\.(ToString|FromBase64String)|.*\.(Join|Replace|UrlDecode)'
