sources:
  request:
    - name: '(r|req|request|\w+\.Request)\.(Form|PostForm|Body|Header|RequestURI|URL\.(Path|RawQuery))'
    - call: '.*\.(FormValue|PostFormValue|PathValue|URL\.Query)|mux\.Vars|chi\.URLParam|(c|ctx)\.(Query|DefaultQuery|QueryParam|Param|Params|PostForm|GetHeader)'
    - { call: '(c|ctx)\.((Should)?Bind(JSON|Query)?|BodyParser)', arguments: [0] }
sanitizers:
  - call: 'len|u?int(8|16|32|64)?|strconv\.(Atoi|Itoa|(Parse|Format)\w+)|uuid\.(Must)?Parse'
guards:
  - { call: '.*\.MatchString|slices\.Contains', arguments: [any] }
propagators:
  - { call: 'fmt\.Sprintf', builds: percent, template: 0 }
  - { call: 'fmt\.Fprintf', builds: percent, template: 1, into: 0 }
  - { call: '.*\.WriteString', builds: concat, into: receiver }
  - { call: 'json\.Unmarshal', into: 1 }
  - { call: '.*\.Decode', into: 0 }
  - call: 'string|append|fmt\.Sprint|strings\.(Join|Split\w*|Trim\w*|To\w+|Replace\w*|Fields)|(file)?path\.(Join|Clean)|url\.(Parse|\w+Unescape)|io(util)?\.ReadAll|json\.NewDecoder'
exits:
  - call: 'panic|os\.Exit|log\.(Fatal|Panic)\w*'
