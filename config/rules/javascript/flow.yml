sources:
  request:
    # Express, Fastify, Hapi, Koa and Next.js.
    - name: '(.*\.)?(req|request)\.(query|body|params|cookies|headers|files?|url|originalUrl|path|payload|nextUrl)|ctx\.(query|querystring|params|headers)'
    - call: '(.*\.)?(req|request)\.(param|header|json|text|formData|parseBody)|req\.get|ctx\.cookies\.get|(h3\.)?(getQuery|readBody|getRouterParam)'
      unless: '^(getQuery|readBody)\((\)|[^e])|^req\.get\(\s*[''"]https?:'
    - name: 'event\.(queryStringParameters|multiValueQueryStringParameters|pathParameters|body|headers)'
    # NestJS.
    - parameter: '^@(Query|Body|Param|Headers)\('
      unless: ':\s*(number|boolean)$|Parse\w+Pipe'
    # A GraphQL resolver.
    - { parameter: '^(args\b|\{)', function: '^\s*(async\s*)?\w*\((_|_?parent|_?root)(:\s*\w+)?,\s*(args\b|\{)' }
    # Next.js and Remix hand these to functions of fixed names.
    - { parameter: '^\{[^}]*\b(params|searchParams|query)\b', function: '\b(GET|POST|PUT|PATCH|DELETE|getServerSideProps|loader|\w*Page)\(' }
    - name: 'context\.(query|params)'
      syntax: { rule: { kind: member_expression, inside: { stopBy: end, kind: export_statement, regex: '^export[\w ]+getServerSideProps' } } }
    - syntax:
        rule:
          kind: shorthand_property_identifier_pattern
          regex: ^(query|body|params|cookies|headers)$
          any:
            - inside: { inside: { kind: variable_declarator, has: { field: value, regex: '^(ctx\.)?req(uest)?$' } } }
            - inside: { stopBy: end, kind: formal_parameters, regex: '^\(\s*\{[^}]*\}(:\s*\w+)?,\s*(res|reply)\b' }
  browser:
    - name: '((window|document|self)\.)?location\.(hash|search|href)|document\.(URL|documentURI|referrer)|window\.name'
    - name: '(.*\.)?\$?(route|router|activatedRoute)(\.snapshot)?\.(query|queryParams|queryParamMap|paramMap|fragment)|(.*\.)?\$route\.params'
    - call: '(.*\.)?use(Search)?Params'
sanitizers:
  - call: 'Number(\.\w+)?|parseInt|parseFloat|Boolean|BigInt|Date|Math\.\w+|.*\.(indexOf|includes|startsWith|endsWith|toFixed|toISOString|digest)'
  - name: '.*\.(length|size)'
  - { parameter: '^\w+\??:\s*(number|boolean)$' }
  - syntax: { rule: { kind: unary_expression, regex: '^\+' } }
  # The server sets these, whatever else of the request is tainted.
  - name: 'req\.(app|config|auth|user)'
  # Removes all but a listed set of characters.
  - { call: '.*\.replace(All)?', with: '\(\s*/(\[\^(\\[wd]|a-z|A-Z|0-9)[^\]]*\]|\\[WD])\+?/i?g\w*\s*,[^()]*\)$' }
guards:
  - { call: '.*\.(includes|has|test)', arguments: [0], with: '\.(host|hostname|origin)\)$', whole: true }
  - { call: '.*\.(includes|has|test|hasOwnProperty)|Number\.is((Safe)?Integer|Finite)', arguments: [0] }
  - { call: 'Object\.hasOwn|.*\.hasOwnProperty\.call', arguments: [1] }
  - { call: '(.*\.)?(is(Valid|Safe|Allowed|Trusted)\w*|is(UUID|Uuid|Int|Numeric|Alpha|Alphanumeric|IP|FQDN|MongoId))', arguments: [0], whole: true }
  - { call: '(.*\.)?(assert|ensure|validate)[A-Z]\w*', arguments: [0], safe_if: returns }
  - { call: '.*\.match', arguments: [receiver], with: '\(/\^.*\$/\w*\)$' }
  - { call: '(Number\.)?isNaN', arguments: [0], safe_if: fails }
  - { syntax: { rule: { any: [{ pattern: $LIST.indexOf($VALUE) !== -1 }, { pattern: $LIST.indexOf($VALUE) > -1 }, { pattern: $LIST.indexOf($VALUE) >= 0 }, { pattern: $VALUE in $LIST }] } } }
  - { syntax: { rule: { any: [{ pattern: $LIST.indexOf($VALUE) === -1 }, { pattern: $LIST.indexOf($VALUE) < 0 }] } }, safe_if: fails }
propagators:
  - { call: '(util\.)?format', builds: percent, template: 0 }
  - { call: '.*\.concat', builds: concat }
  - { call: '.*\.(push|unshift|add)', into: receiver }
  - call: 'String|decodeURI(Component)?|unescape|atob|(url\.)?URL(SearchParams)?|(JSON|url|qs|querystring)\.parse|JSON\.stringify|(Buffer|Array)\.from|Object\.(assign|keys|values|entries)|path\.(resolve|normalize)|.*\.(join|replace|replaceAll)'
exits:
  - call: 'process\.exit|ctx\.throw|(next/navigation\.)?notFound'
