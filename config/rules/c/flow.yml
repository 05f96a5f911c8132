sources:
  request:
    - { call: 'recv(from)?|SSL_read', arguments: [1] }
    - { call: '(std\.)?getenv', with: '"(QUERY_STRING|PATH_INFO|REQUEST_URI|HTTP_\w+)"' }
  local:
    - { parameter: '\bargv\b', function: '\bmain\b' }
    - { call: '(std\.)?getenv' }
    - { call: fgets, arguments: [0] }
sanitizers:
  - call: '(std\.)?(ato[ilf]|strtou?ll?|sto[ild]|strlen|to_string)|.*\.(size|length)'
propagators:
  - { call: '(std\.)?(sprintf|asprintf)', builds: percent, template: 1, into: 0 }
  - { call: '(std\.)?snprintf', builds: percent, template: 2, into: 0 }
  - { call: '(std\.)?(str[nl]?cat)', builds: concat, into: 0 }
  - { call: '(std\.)?(str[nl]?cpy|memcpy)', into: 0 }
  - { call: '.*\.append', builds: concat, into: receiver }
  - { call: '(std|fmt)\.format', builds: braces, template: 0 }
  - call: 'strn?dup|strchr|strstr|strtok|(std\.)?string'
exits:
  - call: '(std\.)?(_?exit|abort)'
