rules:
  - id: python-request-executed
    title: Request data run as code
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [94, 502]
    summary: Data from the HTTP request is evaluated, unpickled or compiled as a template, which lets the sender run code on the server.
    fix: Parse the data with `json.loads` or `ast.literal_eval`, and pass it to a fixed template as a variable.
    keywords: [request. eval(, request. exec(, request. pickle.load, request. render_template_string]
    match:
      syntax:
        rule:
          kind: call
          all:
            - has: { field: function, regex: '^(eval|exec|c?[pP]ickle\.loads?|(flask\.)?render_template_string)$' }
            - has:
                field: arguments
                has:
                  nthChild: 1
                  any:
                    - &request { kind: attribute, regex: '^(self\.|flask\.)?request\.(args|form|values|data|json|cookies|headers|files|body|get_json|get_data|GET|POST|COOKIES|FILES)$' }
                    - has: { stopBy: end, all: [*request] }
    examples:
      flagged:
        - eval(request.args["formula"])
        - pickle.loads(base64.b64decode(request.cookies.get("cart")))
        - pickle.loads(request.data)
        - render_template_string(f"Hello {request.args['name']}")
      clean:
        - ast.literal_eval(request.args["formula"])
        - render_template_string("Hello {{ name }}", name=request.args["name"])

  - id: python-unsafe-yaml
    title: YAML loaded with a loader that runs code
    lens: security
    category: unsafe-deserialization
    severity: medium
    confidence: medium
    cwe: [502]
    summary: This loader builds any Python object that the document names, so the document's author can run code.
    fix: Use `yaml.safe_load`.
    keywords: [yaml.load, yaml.unsafe_load]
    match:
      syntax:
        rule:
          kind: call
          any:
            - has: { field: function, regex: '^yaml\.unsafe_load(_all)?$' }
            - all:
                - has: { field: function, regex: '^yaml\.load(_all)?$' }
                - has: { field: arguments, has: { regex: '^(Loader\s*=\s*)?yaml\.C?(Unsafe)?Loader$' } }
    examples:
      flagged: ["yaml.load(body, Loader=yaml.Loader)", yaml.unsafe_load(body)]
      clean: [yaml.safe_load(body), "yaml.load(body, Loader=yaml.SafeLoader)"]

  - id: python-tls-unverified
    title: TLS certificate check switched off
    lens: security
    category: insecure-transport
    severity: medium
    confidence: high
    cwe: [295]
    summary: The request accepts any certificate, so anyone on the network path can read and alter it.
    fix: Remove `verify=False`. For a private authority, give `verify` the path of its certificate.
    keywords: [verify= false]
    match:
      syntax:
        rule:
          kind: call
          all:
            - has: { field: function, regex: '^(requests|httpx)\.|[sS]ession\.(get|post|put|patch|delete|head|request)$' }
            - has: { field: arguments, has: { kind: keyword_argument, regex: '^verify\s*=\s*False$' } }
    examples:
      flagged: ["requests.get(url, verify=False)", "self.session.post(url, json=body, verify=False)"]
      clean: ["requests.get(url, verify=bundle)", "archive.open(path, verify=False)"]

  - id: python-assert-tuple
    title: Assertion that can never fail
    lens: correctness
    category: logic-error
    severity: low
    confidence: high
    cwe: [571]
    summary: The parentheses make a tuple of the condition and its message, and a tuple with items is always true.
    fix: Write `assert condition, message` without parentheses around the pair.
    in_tests: true
    keywords: [assert]
    match:
      syntax:
        rule:
          kind: assert_statement
          has: { kind: tuple, nthChild: 1, regex: "," }
    examples:
      flagged: ['assert (total > 0, "empty order")']
      clean: ['assert (total > 0), "empty order"', "assert (a, b) == pair", "assert ok, (a, b)"]
