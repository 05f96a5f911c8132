sources:
  request:
    - call: '.*\.(getParameter(Values|Map|Names)?|getQueryString|getPathInfo|getRequestURI)|(.*\.)?(req|request|httpRequest|servletRequest)\.(getHeaders?|getCookies|getInputStream|getReader)'
    - parameter: '@(RequestParam|PathVariable|RequestBody|RequestHeader|CookieValue|ModelAttribute|(Query|Path|Form|Header|Cookie|Matrix|Bean)Param)\b'
      unless: '\b(int|long|boolean|double|Integer|Long|Boolean|Double|UUID)\s+\w+$'
    - { parameter: '^(final\s+)?String\s+\w+$', function: '@(Get|Post|Put|Patch|Delete|Request)Mapping\b' }
sanitizers:
  - call: '(Integer|Long|Double|Float|Boolean)\.\w+|UUID\.fromString|.*\.(length|size|equals|indexOf)'
guards:
  - { call: '.*\.equals(IgnoreCase)?', arguments: [0], with: '^"' }
  - { call: '.*\.equals(IgnoreCase)?', arguments: [receiver], with: '\("[^"]*"\)$' }
  - { call: '.*\.(contains|containsKey)', arguments: [0] }
  - { call: '.*\.matches', arguments: [receiver, 1] }
propagators:
  - { call: 'String\.format', builds: percent, template: 0 }
  - { call: '.*\.formatted', builds: percent, template: receiver }
  - { call: '.*\.append', builds: concat, into: receiver }
  - { call: '.*\.concat', builds: concat }
  - { call: '.*\.(add|addAll|put)', into: receiver }
  - call: 'String(Builder|Buffer|\.valueOf)?|File|UR[IL]|Paths\.get|(Path|List)\.of|Arrays\.asList|.*\.(join|replace|replaceAll|decode)'
exits:
  - call: 'System\.exit'
