sources:
  request:
    - name: '(.*\.)?(req|request)\.(query|body|params|cookies|headers|files?|url|originalUrl|path|payload)|ctx\.(query|params|headers)'
    - call: '(.*\.)?(req|request)\.(param|header|json|formData)|req\.get'
    - parameter: '^@(Query|Body|Param|Headers)\('
      unless: ':\s*(number|boolean)$|Parse\w+Pipe'
    - syntax:
        rule:
          kind: shorthand_property_identifier_pattern
          regex: ^(query|body|params|cookies|headers)$
          inside: { inside: { kind: variable_declarator, has: { field: value, regex: ^req(uest)?$ } } }
sanitizers:
  - call: 'Number(\.\w+)?|parseInt|parseFloat|Boolean|BigInt|Math\.\w+|.*\.(indexOf|includes|startsWith|endsWith|toFixed)'
  - name: '.*\.length'
guards:
  - { call: '.*\.(includes|has|test)|Number\.is(Safe)?Integer', arguments: [0] }
  - { call: isNaN, arguments: [0], safe_if: fails }
propagators:
  - { call: '(util\.)?format', builds: percent, template: 0 }
  - { call: '.*\.concat', builds: concat }
  - { call: '.*\.(push|unshift|add)', into: receiver }
  - call: 'String|decodeURI(Component)?|unescape|atob|URL|JSON\.(parse|stringify)|(Buffer|Array)\.from|Object\.(assign|keys|values|entries)|path\.(resolve|normalize)|.*\.(join|replace|replaceAll)'
exits:
  - call: 'process\.exit|ctx\.throw'
