rules:
  - id: ruby-sql-injection
    title: Request data in an SQL statement
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: Data from the request becomes part of the statement's text, so the sender can rewrite the query.
    fix: 'Pass the value apart from the text, as in `where(name: value)` or `where("name = ?", value)`.'
    keywords: &request [params, cookies, request.]
    match:
      flow:
        from: [request]
        # A hash or an array is bound safely, so only a built string counts.
        text: '[a-zA-Z]'
        sinks:
          - call: '(.*\.)?(where|not|having|order|reorder|group|joins|from|select|pluck|find_by|exists\?|update_all|delete_by|destroy_by|(find|count)_by_sql|execute|exec|exec_query|query|select_(all|one|rows|values?))'
            arguments: [0]
            unless: '(where|not|having|find_by|update_all|_by_sql)[( ]\s*[\[{]|^exec\b'
          - syntax: { rule: { kind: heredoc_body, regex: '^\s*(SELECT|INSERT|UPDATE|DELETE)\s' } }
        sanitizers: [{ syntax: { rule: { kind: pair } } }]
    examples:
      flagged:
        - User.where("name = '#{params[:name]}'")
        - |
          def index
            sql = "SELECT * FROM users"
            sql << " ORDER BY " + params[:sort] if params[:sort]
            User.find_by_sql(sql)
          end
      clean:
        - User.where("name LIKE ?", "%#{params[:name]}%")
        - |
          User.where("id = #{params[:id].to_i}")
        - |
          User.where(name: params[:name])
        - |
          def index
            return unless COLUMNS.include?(params[:sort])
            User.order("#{params[:sort]} DESC")
          end

  - id: ruby-sql-fragment
    title: Request parameter used as SQL
    lens: security
    category: sql-injection
    severity: high
    confidence: high
    cwe: [89]
    summary: The value is run as SQL as it stands, so the sender can rewrite the query.
    fix: Choose column names and directions from a fixed list.
    keywords: [params arel.sql, params _by_sql, params execute]
    match:
      flow:
        from: [request]
        # A string with literal parts is `ruby-sql-injection`'s.
        harmless_after: '[a-zA-Z]'
        text: '^_$'
        sinks: [{ call: 'Arel\.sql|.*\.(find|count)_by_sql|.*connection\.execute', arguments: [0], unless: '[( ]\s*\[' }]
    examples:
      flagged: ["User.order(Arel.sql(params[:sort]))"]
      clean: ["User.order(Arel.sql(COLUMNS[params[:sort]]))"]

  - id: ruby-request-command
    title: Request data in a shell command
    lens: security
    category: command-injection
    severity: critical
    confidence: high
    cwe: [78]
    summary: Data from the request becomes part of a command that a shell runs, so the sender can run commands on the server.
    fix: Give `system` or `Open3` the program and each argument separately. Use `File.open` in the place of `open`.
    keywords: *request
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(Kernel\.)?(system|exec|spawn|open)|Process\.spawn|IO\.popen|Open3\.(capture|popen)[23]e?', arguments: [0], unless: '^[\w.]+[( ]\s*[\[*]' }
          - syntax: { rule: { kind: subshell } }
    examples:
      flagged: ['system("ping #{params[:host]}")', "file = params[:file]; out = `cat #{file}`"]
      clean: ['system("ping", "--", params[:host])', 'system("ping #{Shellwords.escape(params[:host])}")']

  - id: ruby-request-executed
    title: Request data run as code
    lens: security
    category: code-injection
    severity: critical
    confidence: high
    cwe: [94]
    summary: The sender writes Ruby code or a template's source, and so can run code on the server.
    fix: Choose from a fixed table of actions, and pass data to a template as its variables.
    keywords: [params eval, params erb.new, "params inline:"]
    match:
      flow:
        from: [request]
        sinks:
          - { call: '(Kernel\.|binding\.)?eval|(.*\.)?(instance|class|module)_eval|ERB\.new', arguments: [0], unless: '_eval\s*(do|\{)' }
          - { call: render, arguments: [inline] }
    examples:
      flagged: ["eval(params[:formula])", 'render inline: "Hello #{params[:name]}"']
      clean: ['render inline: "Hello <%= name %>", locals: { name: params[:name] }']

  - id: ruby-request-reflection
    title: Request data names a method or a class
    lens: security
    category: unsafe-reflection
    severity: medium
    confidence: medium
    cwe: [470]
    summary: The sender can call any method, or reach any class, including those that run commands or delete data.
    fix: Look the name up in a fixed table.
    keywords: [params send, params constantize, params const_get]
    match:
      flow:
        from: [request]
        harmless_after: '[a-zA-Z]'
        text: '^_=?$'
        sinks:
          - { call: '(.*\.)?(send|public_send|__send__|const_get)', arguments: [0] }
          - { call: '.*\.(safe_)?constantize', arguments: [receiver] }
    examples:
      flagged: ["params[:type].classify.constantize.new", "user.send(params[:field])"]
      clean: ['send("export_#{params[:kind]}")']

  - id: ruby-request-deserialized
    title: Request data given to an unsafe deserializer
    lens: security
    category: unsafe-deserialization
    severity: critical
    confidence: high
    cwe: [502]
    summary: The sender can build objects of any loaded class, which leads to running code on the server.
    fix: Use `JSON.parse` or `YAML.safe_load`.
    keywords: [marshal., unsafe_load, oj.load]
    match:
      flow:
        from: [request]
        sinks: [{ call: 'Marshal\.(load|restore)|(YAML|Psych)\.unsafe_load|Oj\.load', arguments: [0], unless: 'mode:\s*:(strict|compat|null)' }]
    examples:
      flagged: ["Marshal.load(Base64.decode64(params[:user]))"]
      clean: ["Marshal.load(Marshal.dump(params[:user]))"]

  - id: ruby-request-html
    title: Request data marked as safe HTML
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: The value goes into the page unescaped, so a crafted link runs script in the visitor's browser.
    fix: Build the markup with `tag` or `safe_join`, which escape their contents.
    keywords: [params html_safe, params raw, cookies html_safe]
    match:
      flow:
        from: [request]
        sinks: [{ call: '.*\.html_safe', arguments: [receiver] }, { call: raw, arguments: [0] }]
    examples:
      flagged: ['render html: "<b>#{params[:q]}</b>".html_safe']
      clean: ['render html: "<b>#{h(params[:q])}</b>".html_safe']

  - id: ruby-sinatra-html
    title: Request data in the HTML that a route returns
    lens: security
    category: cross-site-scripting
    severity: high
    confidence: high
    cwe: [79]
    summary: Sinatra sends the string unescaped, so a crafted link runs script in the visitor's browser.
    fix: Pass the value through `Rack::Utils.escape_html`.
    keywords: [params get do <, params post do <]
    match:
      flow:
        from: [request]
        text: '<[a-zA-Z/]'
        sinks:
          - syntax:
              rule:
                kind: string
                nthChild: { position: 1, reverse: true }
                inside: { inside: { kind: do_block, inside: { kind: call, regex: '^(get|post)[ (]' } } }
    examples:
      flagged: ["get '/hi' do\n  \"<h1>#{params[:name]}</h1>\"\nend"]
      clean: ["get '/hi' do\n  \"<h1>#{h params[:name]}</h1>\"\nend"]

  - id: ruby-request-path
    title: Request data in a file path
    lens: security
    category: path-traversal
    severity: high
    confidence: high
    cwe: [22]
    summary: With `../` in the value, the sender reaches files outside the intended folder.
    fix: Keep only `File.basename(name)`, or expand the path and check that it starts with the folder.
    keywords: [params file, params io.]
    match:
      flow:
        from: [request]
        sinks:
          - { call: 'send_file|(File|IO)\.(read|binread|readlines|foreach|open|new|write|binwrite|delete|unlink)|FileUtils\.rm\w*', arguments: [0] }
          - { call: 'FileUtils\.(cp|mv|copy|move)', arguments: [1] }
          - { call: render, arguments: [file] }
        # Rack makes up an upload's path, and strips the folders from its name.
        sanitizers: [{ call: '.*\.(path|tempfile|original_filename)' }, { name: '.*\[\]\[\]', with: '\[:(tempfile|filename)\]$' }]
        guards:
          - &prefix { call: '.*\.start_with\?', arguments: [receiver], whole: true }
          - { call: '.*\.include\?', arguments: [receiver], with: '\.\.', safe_if: fails }
    examples:
      flagged: ['send_file Rails.root.join("docs", params[:name])']
      clean: ['send_file Rails.root.join("docs", File.basename(params[:name]))', "File.read(params[:upload].path)"]

  - id: ruby-request-forgery
    title: Request data chooses the host of an outgoing request
    lens: security
    category: server-side-request-forgery
    severity: high
    confidence: high
    cwe: [918]
    summary: The sender can make the server call internal services or the cloud's metadata address.
    fix: Parse the URL, and check its host against a fixed list.
    keywords: [params http, params uri.open, params faraday, params restclient]
    match:
      flow:
        from: [request]
        harmless_after: &host-fixed '^(\w+://[^/]+[/?#]|/[^/]|[^/:]+[/?])'
        sinks:
          - { call: 'URI\.open|(Net\.HTTP|HTTP|HTTParty|Faraday|RestClient|Excon)\.(get|get_response|post|post_form|put|delete|start)', arguments: [0] }
        guards: &host-checks
          - *prefix
          - { call: '.*\.(host|hostname)', arguments: [receiver], safe_if: returns, whole: true, syntax: { rule: { kind: call, inside: { any: [{ kind: binary }, { kind: argument_list, inside: { regex: 'include\?' } }] } } } }
    examples:
      flagged: ["Net::HTTP.get(URI(params[:url]))"]
      clean: ['Net::HTTP.get(URI("https://api.example.com/users/#{params[:id]}"))']

  - id: ruby-open-redirect
    title: Request data chooses where to redirect
    lens: security
    category: open-redirect
    severity: medium
    confidence: medium
    cwe: [601]
    summary: A link to this site can send its visitor on to any other, unless Rails is set to refuse other hosts.
    fix: Pass the target through `url_from`, or check its host against a fixed list.
    keywords: [params redirect]
    match:
      flow:
        from: [request]
        harmless_after: *host-fixed
        sinks: [{ call: 'redirect(_to)?', arguments: [0], unless: 'allow_other_host:\s*false|only_path' }]
        sanitizers: [{ syntax: { rule: { kind: pair } } }, { call: '.*\.path' }, { name: '.*\[\]', with: '(?i)headers\[.(http_)?referer' }]
        guards: *host-checks
    examples:
      flagged: ["redirect_to params[:next] || root_path"]
      clean: ["redirect_to post_path(params[:id])", "redirect_to url_from(params[:next])"]
