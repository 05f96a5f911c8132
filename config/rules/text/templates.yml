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

  - id: template-text-unescaped
    title: Text from a user in a template with escaping switched off
    lens: security
    category: cross-site-scripting
    severity: medium
    confidence: medium
    cwe: [79]
    summary: The name suggests text that a user wrote, and it goes into the page as it is, so markup in it runs in the browsers of others.
    fix: Let the template escape the value, or clean it with an HTML sanitizer first.
    paths: ["*.html", "*.htm", "*.jinja", "*.jinja2", "*.j2", "*.mako", "*.tpl"]
    except_paths: ["*mail*"]
    keywords: ["{{ safe", "{% raw", "${ |"]
    match:
      text:
        # Jinja and Django, Tornado, and Mako.
        regex: |-
          (?x) \{\{-?\s* [\w.\[\]'"]*
                (?i: name | title | text | body | content | comment | message | msg | description | bio | about | email | query | search
                   | term | keyword | input | user | post | review | note | feedback | subject | memo | reply | caption | result | output | error | answer | data | \bq\b | \[\d\] )
                [\w.\[\]'"]* \s* \| \s* safe \s* -?\}\}
             | \{%\ raw\ [\w.]* (?i: name | title | text | body | content | comment | message | query | search ) \w* \s* %\}
             | \$\{\s* [\w.]* (?i: name | title | text | body | content | comment | message | query | search ) \w* \s* \| \s* n \s* \}
        # What is markup by its name, and what the staff write: a page, or the description of a thing on offer.
        unless: |-
          (?xi) \{\{-?\s* ( request\.(args|form|values|cookies|headers|GET|POST|COOKIES)\b | (flat)?page\.
            | [\w.]* (help_text|field|plugin|setting|html|json|rendered|saniti[sz]ed|escaped|clean|\bsafe_|subtitle|chart|graph|plot|form_)
            | \w*(protection|warning|help|info|preview)_\w+
            | [\w.]* (category|offer|benefit|condition|range|method)\.\w*description )
    examples:
      path: templates/post.html
      flagged: ["<p>{{ comment.text | safe }}</p>", "{% raw query %}", "${post.body | n}"]
      clean: ["{{ comment.text }}", "{{ field.help_text|safe }}", "{{ post.body_html|safe }}", "{{ user|tojson|safe }}"]

  - id: template-autoescape-off
    title: Variables in a part of a page where escaping is off
    lens: security
    category: cross-site-scripting
    severity: medium
    confidence: medium
    cwe: [79]
    summary: Each variable in this block goes into the page as it is, so any that a user controls can run script.
    fix: Remove the block, and mark only trusted values as safe.
    paths: ["*.html", "*.htm"]
    except_paths: ["*mail*"]
    keywords: [autoescape]
    match:
      text:
        regex: '(?P<at>\{%-?\s*autoescape\s+(off|[fF]alse|None)\s*-?%\})(?:[^{]|\{%-?\s*(?:if|for|else|endif|block)\b)*\{\{[^{}|]*\}\}'
        unless: 'application/(ld\+)?json'
    examples:
      path: templates/post.html
      flagged: ["{% autoescape off %}<p>{{ comment }}</p>{% endautoescape %}"]
      clean: ["{% autoescape off %}<hr>{% endautoescape %}{{ comment }}"]
