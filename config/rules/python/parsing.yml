rules:
  - id: python-request-deserialized
    title: Request data unpickled
    lens: security
    category: unsafe-deserialization
    severity: critical
    confidence: high
    cwe: [502]
    summary: This format can name any Python callable, so the sender can run code on the server.
    fix: Exchange the data as JSON, or read YAML with `yaml.safe_load`.
    keywords: [pickle load, jsonpickle, read_pickle, marshal.load, dill.load, yaml load, joblib.load]
    match:
      flow:
        from: [request]
        through_calls: true
        sinks:
          - &unpickle { call: '(_?c?[pP]ickle|dill|cloudpickle|marshal|joblib)\.(loads?|Unpickler)|jsonpickle\.(decode|loads)|pandas\.read_pickle', arguments: [0] }
          - { call: 'yaml\.(unsafe_)?load(_all)?', arguments: [0, stream], unless: '(?i)safe_?loader|BaseLoader' }
    examples:
      flagged:
        - pickle.loads(base64.b64decode(request.cookies.get("cart")))
        - yaml.load(request.files["settings"].read())
      clean:
        - yaml.load(request.data, Loader=yaml.SafeLoader)
        - pickle.loads(cached)

  - id: python-received-deserialized
    title: Received or encoded data unpickled
    lens: security
    category: unsafe-deserialization
    severity: medium
    confidence: medium
    cwe: [502]
    summary: The data is read from the network or decoded from text, and whoever wrote it can run code here.
    fix: Exchange the data as JSON, or check a signature before unpickling it.
    except_paths: ["*cache*"]
    keywords: [pickle b64decode, pickle recv, pickle requests, pickle urlopen, pickle hex]
    match:
      flow:
        sources: [{ call: '.*(b64decode|fromhex|unhexlify|\.recv|urlopen)|requests\.(get|post)' }]
        sinks: [*unpickle]
    examples:
      flagged:
        - pickle.loads(base64.b64decode(token))
      clean:
        - |
          pickle.loads(cached)
          base64.b64decode(token)

  - id: python-argument-deserialized
    title: Argument unpickled
    lens: security
    category: unsafe-deserialization
    severity: medium
    confidence: low
    cwe: [502]
    summary: The function unpickles whatever it is given, so any caller that passes outside data lets its author run code.
    fix: Exchange the data as JSON, or check a signature before unpickling it.
    except_paths: ["*cache*", migrations/]
    keywords: [pickle.loads, jsonpickle.decode, dill.loads]
    match:
      flow:
        # A codec's `loads` does what its name says, and leaves the choice to its caller.
        sources: [{ parameter: '^\w', function: 'def [a-z]', uncalled: true, within: { rule: { kind: function_definition, not: { regex: '^def (loads?|decode)\(self|hmac|signature' } } } }]
        sinks: [{ call: '(_?c?[pP]ickle|dill)\.loads|jsonpickle\.decode', arguments: [0] }]
    examples:
      flagged:
        - |
          def restore(blob):
              return pickle.loads(blob)
      clean:
        - |
          def copy(value):
              return pickle.loads(pickle.dumps(value))

  - id: python-unsafe-yaml
    title: YAML loaded with a loader that runs code
    lens: security
    category: unsafe-deserialization
    severity: medium
    confidence: medium
    cwe: [502]
    summary: This loader builds any Python object that the document names, so the document's author can run code.
    fix: Use `yaml.safe_load`.
    keywords: [yaml load]
    match:
      flow:
        sources: [{ name: '.*' }, { call: '.*' }]
        strict: true
        sinks:
          - { call: 'yaml\.unsafe_load(_all)?', arguments: [0] }
          - { call: 'yaml\.load(_all)?', arguments: [0], with: '^[^,]*$|[\s=.]C?(Unsafe)?Loader\s*\)$' }
    examples:
      flagged:
        - yaml.load(body, Loader=yaml.Loader)
        - yaml.load(body)
        - yaml.unsafe_load(body)
      clean:
        - yaml.safe_load(body)
        - yaml.load(body, Loader=yaml.SafeLoader)

  - id: python-xml-external-entities
    title: XML parser that loads external entities
    lens: security
    category: xml-external-entities
    severity: high
    confidence: medium
    cwe: [611]
    summary: A document can name a local file or a URL as an entity, and the parser puts its content into the result.
    fix: Pass `resolve_entities=False`, leave `feature_external_ges` off, or use `defusedxml`.
    keywords: [resolve_entities, feature_external, no_network, load_dtd]
    match:
      syntax:
        rule:
          kind: call
          any:
            - has: { field: arguments, has: { kind: keyword_argument, regex: '^(resolve_entities\s*=\s*True|no_network\s*=\s*False)$' } }
            - { regex: '^[\w.]*XMLParser\([^)]*load_dtd\s*=\s*True', not: { regex: resolve_entities } }
            - all:
                - has: { field: function, regex: '\.setFeature$' }
                - has: { field: arguments, regex: 'feature_external_ges,\s*(True|1)' }
    examples:
      flagged:
        - etree.XMLParser(load_dtd=True, resolve_entities=True)
        - parser.setFeature(feature_external_ges, True)
      clean:
        - etree.XMLParser(resolve_entities=False)

  - id: python-request-xml
    title: Request data parsed as XML with entities allowed
    lens: security
    category: xml-external-entities
    severity: medium
    confidence: medium
    cwe: [611, 776]
    summary: The default parser expands the entities that a document declares. That can exhaust memory, and before version 5 lxml also reads local files.
    fix: Parse it with `defusedxml`, or give lxml a parser with `resolve_entities=False`.
    keywords: [xml fromstring, xml parse, etree.xml]
    match:
      flow:
        from: [request]
        sinks:
          - call: '(lxml\.(etree|objectify)|xml\.(etree\.c?ElementTree|dom\.\w+|sax))\.(fromstring|XML|parse|parseString|iterparse)'
            arguments: [0]
            unless: '(?i),.*parser'
    examples:
      flagged:
        - |
          from lxml import etree
          etree.fromstring(request.data)
      clean:
        - |
          from defusedxml import ElementTree
          ElementTree.fromstring(request.data)
