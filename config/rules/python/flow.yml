sources:
  request:
    - name: '(.*\.)?(request|req)\.(args|forms?|values|data|json|json_body|media|cookies|headers|files|body|stream|url|base_url|uri|path|full_path|path_info|query_string|query|rel_url|query_params|path_params|view_args|params|match_info|matchdict|(query_|body_)?arguments|referr?er|user_agent|GET|POST|COOKIES|FILES|META)|(.*\.)?\w*form\.\w+\.data|.*\.(cleaned|validated)_data'
    - call: '(.*\.)?(request|req)\.(get_(json|data|full_path|cookie|header|param|media)|post|text|read|multipart)|self\.get_((query_|body_)?arguments?|cookie)|cgi\.FieldStorage|web\.input|(websocket|ws)\.receive_(text|json|str|bytes)'
    - { name: 'environ\[\]', with: &wsgi 'QUERY_STRING|PATH_INFO|wsgi\.input|HTTP_' }
    - { call: 'environ\.get', with: *wsgi }
    # http.server
    - name: 'self\.(path|headers|rfile|requestline)'
      syntax: { rule: { kind: attribute, inside: { stopBy: end, kind: class_definition, has: { field: superclasses, regex: HTTPRequestHandler } } } }
    # Flask-RESTful, Tornado and Django's view classes
    - call: '.*\.parse_args'
      syntax: { rule: { kind: call, inside: &view-class { stopBy: end, kind: class_definition, has: { field: superclasses, regex: '(Handler|Resource|View|ViewSet)\b' } } } }
    - parameter: &text '^\w+(\s*:\s*((Optional|Annotated|Union|[lL]ist)\[)?(str|bytes|[dD]ict|Any)\b(?s:.*)|\s*=(?s:.*))?$'
      function: 'def (get|post|put|patch|delete|on_message)\(\s*self'
      unless: &injected '^(request|req|response|(current_)?user|db|session|conn|pk|format|root|parent|obj|info|_)\b|Depends\(|Security\('
      syntax: { rule: { any: [{ kind: identifier }, { kind: typed_parameter }, { kind: default_parameter }], inside: *view-class } }
    # Flask, Bottle and FastAPI
    - parameter: *text
      function: '@([\w.]+\.)?(route|get|post|put|patch|delete)\(\s*r?[''"][^''"]*<((path|string|str):)?\w+(:path)?>|@[\w.]+\.(api_route|get|post|put|patch|delete|websocket)\(\s*(path=)?[''"](/[^<''"]*)?[''"]|@(socketio|sio)\.(on|event)\b|@cherrypy\.expose'
      unless: *injected
    # FastAPI's bodies and uploads
    - parameter: '^\w+\s*:\s*(\w+\.)?[A-Z]\w+\s*(=\s*(Body|Form|File)\(.*)?$'
      function: '@[\w.]+\.(post|put|patch)\(\s*[''"](/[^<''"]*)?[''"]'
      unless: '^(db|session|current_user)\b|(Request|Response|Session|Tasks|UUID\d?|Dep|Current\w+|Id|ID)\s*$'
    # GraphQL resolvers
    - parameter: *text
      function: &resolver 'def (resolve_\w+|mutate\w*)\(\s*\w+,\s*(\w+,\s*)?info\b|@strawberry\.(field|mutation)|@\w+\.field\(\s*[''"]'
      unless: *injected
    - { parameter: '^\*\*', function: *resolver }
  # What follows `request` in a Django view is part of the URL.
  url:
    - parameter: '^\w+(\s*:\s*str)?(\s*=\s*None)?$'
      function: '(?m)^(async )?def [a-z]\w*\(\s*request\s*[,:][^*]*\z'
      unless: '^(request|response|user|form|obj|context|exception|template\w*)\b'
      uncalled: true
    - name: 'self\.kwargs'
      syntax: { rule: { kind: attribute, inside: { stopBy: end, kind: class_definition, has: { field: superclasses, regex: 'View' } } } }
sanitizers:
  # What the framework has converted. Django's converters are in another file, so there the name decides.
  - parameter: '^\w+\s*:\s*((Optional|Annotated|[lL]ist)\[)?(\w+\.)?(int|float|bool|UUID\d?|Decimal|date|datetime|Literal|PositiveInt|conint)\b(\s*\|\s*None)?\s*($|[=,\[\](])'
  - { parameter: '^\w', function: '<(int|float|uuid|any)(\([^)]*\))?:(?P<name>\w+)>' }
  - { parameter: '^\w', function: '[<{](?P<name>\w+):(int|float|uuid)[>}]' }
  - { parameter: '^(pk|id|\w+_(id|pk)|year|month|day|page)(\s*=\s*\w+)?$', function: 'def \w+\(\s*(self,\s*)?request\s*[,:]' }
  - call: 'int|float|bool|len|round|abs|hash|(uuid\.)?UUID|(decimal\.)?Decimal|.*\.(hexdigest|count|index|startswith|endswith|isoformat|strftime)'
  - { call: '.*\.get', with: 'type\s*=\s*(int|float|bool)\b' }
  - { name: 'self\.kwargs\[\]', with: &id-key '[''"](pk|id|\w+_(id|pk))[''"]' }
  - { call: 'self\.kwargs\.get', with: *id-key }
  # Removes all but a listed set of characters.
  - { call: 're\.sub', with: '^[\w.]+\(\s*r?[''"](\[\^(\\[wd]|a-z|A-Z|0-9)[\w\\ -]*\]|\\[WD])\+?[''"],' }
guards:
  - syntax: { rule: { pattern: $VALUE in $_ } }
  - { syntax: { rule: { pattern: $VALUE not in $_ } }, safe_if: fails }
  - { call: '.*\.(isdigit|isdecimal|isnumeric|isalnum|isalpha|isidentifier)', arguments: [receiver] }
  # `match` says nothing of what follows, unless its pattern ends in `$` or `\Z`.
  - { call: '.*\.(fullmatch|match)', arguments: [any], unless: '^re\.match\(\s*r?[''"][^$]*[^$Z][''"],' }
  - { call: 'int|float|(uuid\.)?UUID|ipaddress\.\w+', arguments: [0], safe_if: returns }
propagators:
  - { call: '.*\.format(_map)?', builds: braces, template: receiver }
  - { call: '.*\.(append|extend|add|insert|update|setdefault)', into: receiver }
  - call: 'str|bytes|bytearray|unicode|repr|list|tuple|set|dict|sorted|reversed|enumerate|zip|next|iter|.*\.(join|joinpath|replace|substitute|safe_substitute)|re\.sub'
  - call: '(flask\.)?json\.loads?|tornado\.escape\.json_decode|ast\.literal_eval|(base64|binascii)\.\w+|bytes\.fromhex|codecs\.decode|(zlib|gzip)\.decompress|([\w.]+\.)?(unquote(_plus|_to_bytes)?|urljoin|urlparse|urlsplit|parse_qsl?)|(textwrap\.)?dedent|shlex\.split|(io\.)?(Bytes|String)IO|(pathlib\.)?Path|os\.path\.(abspath|normpath|realpath|expanduser)'
exits:
  - call: '((flask|bottle)\.)?abort|(sys\.)?exit'
