rules:
  - id: template-request-unescaped
    title: Request data in a template with escaping switched off
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: The `safe` filter writes data from the request into the page as it came, so a crafted link runs script in the visitor's browser.
    fix: Remove `|safe`, so that the value is escaped.
    paths: ["*.html", "*.htm", "*.jinja", "*.jinja2", "*.j2"]
    keywords: [request. safe]
    match:
      text:
        regex: '\{\{-?\s*request\.(args|form|values|cookies|headers|GET|POST|COOKIES)\b[^{}]*\|\s*safe\b'
        unless: '\|\s*(e|escape|tojson|urlencode|int)\b'
    examples:
      path: templates/search.html
      flagged: ["<p>{{ request.args.get('q') | safe }}</p>"]
      clean: ["<p>{{ request.args.q }} {{ footer|safe }}</p>", "{{ request.args.q|tojson|safe }}"]
