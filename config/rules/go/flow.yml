sources:
  request:
    - name: '(r|req|request|\w+\.Request)\.(Form|PostForm|Body|Header|RequestURI|URL\.(Path|RawQuery))'
    - call: '.*\.(FormValue|PostFormValue|PathValue|URL\.Query)|mux\.Vars|chi\.URLParam|(c|ctx)\.(Query|DefaultQuery|QueryParam|Param|Params|PostForm|GetHeader|DefaultPostForm|QueryArray|GetQuery|GetPostForm|Cookie|GetRawData)|(r|req)\.Cookie'
    - { call: '(c|ctx)\.((Should)?Bind(JSON|Query|Uri|XML)?|BodyParser)', arguments: [0] }
sanitizers:
  - call: 'len|u?int(8|16|32|64)?|strconv\.(Atoi|Itoa|(Parse|Format)\w+)|uuid\.(Must)?Parse'
  # A variable in or after a `switch` on it, or a test that a map holds it.
  - syntax:
      utils:
        tests-it:
          any:
            - { kind: expression_switch_statement, has: { field: value, pattern: $NAME } }
            - kind: if_statement
              has: { field: initializer, has: { field: right, has: { kind: index_expression, has: { field: index, pattern: $NAME } } } }
      rule:
        kind: identifier
        pattern: $NAME
        all:
          - inside: { any: [{ kind: argument_list }, { kind: binary_expression }] }
          - inside:
              stopBy: { any: [{ kind: block, inside: { any: [{ kind: function_declaration }, { kind: method_declaration }] } }] }
              any: [{ matches: tests-it }, { follows: { stopBy: end, matches: tests-it } }]
guards:
  - { syntax: { rule: { kind: index_expression, has: { field: index, pattern: $VALUE } } } }
  - { call: '.*\.MatchString|slices\.Contains', arguments: [any] }
propagators:
  - { call: 'fmt\.Sprintf', builds: percent, template: 0 }
  - { call: 'fmt\.Fprintf', builds: percent, template: 1, into: 0 }
  - { call: '.*\.WriteString', builds: concat, into: receiver }
  - { call: 'json\.Unmarshal', into: 1 }
  - { call: '.*\.Decode', into: 0 }
  - call: 'string|append|fmt\.Sprint|strings\.(Join|Split\w*|Trim\w*|To\w+|Replace\w*|Fields)|(file)?path\.(Join|Clean|Abs|FromSlash)|base64\.\w+\.DecodeString|url\.(Parse|\w+Unescape)|io(util)?\.ReadAll|json\.NewDecoder'
exits:
  - call: 'panic|os\.Exit|log\.(Fatal|Panic)\w*'
