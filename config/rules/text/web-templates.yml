# The templates of Ruby and JavaScript applications, which have no grammar here.
rules:
  - id: erb-request-unescaped
    title: Request data in an ERB template with escaping switched off
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: The value is written into the page as it came, so a crafted link runs script in the visitor's browser.
    fix: Write it with a plain `<%= %>`, without `raw` or `html_safe`.
    paths: ["*.html.erb"]
    keywords: ["params[", "cookies["]
    match:
      text:
        regex: '<%=(=\s*|\s*raw[ (]\s*)(params|cookies)(\[[^\]]+\])+\)?\s*-?%>|\b(params|cookies)(\[[^\]]+\])+(\.to_s)?&?\.html_safe'
    examples:
      path: app/views/search.html.erb
      flagged: ["<p><%= raw params[:q] %></p>", "<p><%= params[:q].html_safe %></p>"]
      clean: ["<p><%= params[:q] %> <%= raw params[:page].to_i %></p>"]

  - id: js-template-unescaped
    title: Request data in a Vue or EJS template with escaping switched off
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: The value is written into the page as it came, so a crafted link runs script in the visitor's browser.
    fix: Write it with `{{ }}` in Vue, or `<%= %>` in EJS.
    paths: ["*.vue", "*.ejs"]
    keywords: [v-html route., <%- req.]
    match:
      text:
        regex: '\bv-html="\$?route\.(query|params|hash)\b|<%-\s*req\.(query|body|params)\b'
    examples:
      path: src/Search.vue
      flagged: ['<p v-html="$route.query.q"></p>', "<p><%- req.query.q %></p>"]
      clean: ['<p v-html="footer">{{ $route.query.q }}</p>']

  - id: js-template-text-unescaped
    title: Text from a user in a template with escaping switched off
    lens: security
    category: cross-site-scripting
    severity: medium
    confidence: medium
    cwe: [79]
    summary: The name suggests text that a user wrote, and it goes into the page as it is, so markup in it runs in the browsers of others.
    fix: Write it with `<%= %>` in EJS, `{{ }}` in Handlebars or `=` in Pug, or clean it with an HTML sanitizer first.
    paths: ["*.ejs", "*.hbs", "*.handlebars", "*.pug", "*.jade"]
    except_paths: ["*mail*"]
    keywords: ["<%-", "{{{", "!=", "!{"]
    match:
      text:
        # A bare `body` or `content` is the slot of a layout.
        regex: |-
          (?xm) ( <%- | \{\{\{ | !\{ | ^[\ \t]*[\w.\#-]*!= ) [\ \t]*
            ( [\w.\[\]]+\.(?i: \w*name | title | text | body | content | comment | message | description | bio | email | review | note )
            | [\w.]*(?i: username | query | search\w* | term | keyword | comment | \bq ) )
            [\ \t]* ( -?%> | \} | \r?$ )
    examples:
      path: views/post.ejs
      flagged: ["<p><%- comment.text %></p>", "<p>{{{ query }}}</p>", "p!= post.title"]
      clean: ["<%- body %> <%- include('head') %> <%= comment.text %>", "if name != user.name"]
