rules:
  - id: python-request-path
    title: Request data in a file path
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22]
    summary: With `../` or an absolute path, the sender can reach any file that the server can.
    fix: Use `safe_join` or `secure_filename`, or resolve the path and check that it is inside the folder.
    keywords: [open(, send_file, fileresponse, send_from_directory, os.remove, unlink, listdir, shutil, read_text, read_bytes, write_text, write_bytes, static_file]
    match:
      flow:
        from: [request, url]
        propagators: [{ call: '(zipfile\.)?ZipFile' }]
        sinks:
          - call: 'open|(io|codecs|os|aiofiles)\.open|(.*\.)?send_file|(fastapi|starlette|aiohttp|pyramid|web)[\w.]*\.FileResponse|os\.(remove|unlink|listdir|scandir|rmdir)|shutil\.rmtree|(.*\.)?send_from_directory'
            arguments: [0, file]
          - { call: '(bottle\.)?static_file', arguments: [0], with: 'root\s*=\s*./.\)' }
          - { call: 'shutil\.(copy2?|copyfile|move)|os\.rename', arguments: [0, 1] }
          - { call: '.*\.((read|write)_(text|bytes)|unlink)', arguments: [receiver] }
        sanitizers: &path-sanitizers
          - call: 'os\.path\.(basename|splitext)|.*(secure_filename|safe_join|BytesIO|saniti[sz]e\w*|slugify)'
          - name: '.*\.(suffix|stem)|.*Path\(\)\.name'
        guards: &path-guards
          - { call: '.*\.(startswith|is_relative_to)', arguments: [receiver], whole: true }
          - { call: '.*\.relative_to', arguments: [receiver], whole: true, safe_if: returns }
          - { call: '(?i)(.*\.)?_?is_\w*(safe|inside|within|under|subpath)\w*', arguments: [any], whole: true }
          - { call: '(.*\.)?_?(check|validate|ensure|assert|verify)_\w*(path|access)\w*', arguments: [any], whole: true, safe_if: returns }
          - { call: 'os\.path\.commonpath', arguments: [0], whole: true, safe_if: returns }
          - { syntax: { rule: { pattern: $_ in $VALUE } }, with: '^.\.\.. in', safe_if: fails }
    examples:
      flagged:
        - open(os.path.join(ROOT, request.args["name"])).read()
        - |
          @app.route("/files/<path:name>")
          def download(name):
              return send_file("files/" + name)
        - (ROOT / request.GET["name"]).read_text()
      clean:
        - send_from_directory(ROOT, request.args["name"])
        - open(os.path.join(ROOT, secure_filename(request.args["name"])))
        - |
          name = request.args["name"]
          if ".." in name:
              abort(400)
          open(ROOT + name)

  - id: python-upload-name
    title: Upload saved under the name that its sender chose
    lens: security
    category: path-traversal
    severity: high
    confidence: medium
    cwe: [22, 434]
    summary: The name can hold `../` or any extension, so the sender can overwrite files or plant one that is run.
    fix: Generate the name, or use `secure_filename` and allow only known extensions.
    keywords: [.save( filename]
    match:
      flow:
        from: [request]
        # An upload that a view has passed on.
        sources: [{ name: '\w*(file|upload|image|photo|avatar|attachment)\w*\.filename|f\.filename' }]
        sinks: [{ call: '.*\.save', arguments: [0, dst], unless: '(?i)^[\w.]*(storage|fs)\.|,|\.stream\)' }, { call: '.*\.save', arguments: [0], with: '^\w+\.save\(os\.path\.join' }]
        sanitizers: *path-sanitizers
        guards: *path-guards
    examples:
      flagged:
        - |
          upload = request.files["file"]
          upload.save(os.path.join(UPLOADS, upload.filename))
        - |
          def store(upload):
              upload.save(UPLOADS + upload.filename)
      clean:
        - |
          upload = request.files["file"]
          upload.save(os.path.join(UPLOADS, secure_filename(upload.filename)))

  - id: python-tar-extracted
    title: Tar archive extracted without a filter
    lens: security
    category: path-traversal
    severity: medium
    confidence: medium
    cwe: [22]
    summary: Before Python 3.14, a member named `../x`, or a link, is written outside the folder.
    fix: Pass `filter="data"`.
    keywords: [tarfile extract]
    match:
      flow:
        sources: [{ call: 'tarfile\.(open|TarFile)' }]
        sinks: [{ call: '.*\.extract(all)?', arguments: [receiver], unless: 'filter\s*=|members\s*=' }]
    examples:
      flagged:
        - |
          with tarfile.open(path) as archive:
              archive.extractall(folder)
      clean:
        - tarfile.open(path).extractall(folder, filter="data")

  - id: python-request-fetched
    title: Request data chooses the address that the server fetches
    lens: security
    category: server-side-request-forgery
    severity: high
    confidence: medium
    cwe: [918]
    summary: The sender can make the server call internal services, and often read the answer.
    fix: Allow only known hosts, or fix the scheme and the host and take only the path from the request.
    keywords: [requests, httpx, urlopen, urlretrieve, urllib3, clientsession, httpclient, httpconnection]
    if_file: '(requests|httpx|client|session|http|\bs)\.(get|post|put|patch|delete|head|request|stream|fetch|\w*Client|[sS]ession)\(|from (requests|httpx) import|import (requests|httpx) as|url(open|retrieve|lib3)|HTTPS?(Connection|Client)|ClientSession'
    match:
      flow:
        from: [request]
        harmless_after: '^(https?://[^/]+|_)[/?]'
        sinks: &fetches
          - call: '(requests|httpx|(requests\.[sS]ession|httpx\.\w*Client|aiohttp\.ClientSession)\(\))\.(get|post|put|patch|delete|head)|(.*\.)?(urlopen|urlretrieve)|http\.client\.HTTPS?Connection|(.*HTTPClient\(\)|(http_)?client)\.fetch'
            arguments: [0, url]
          - { call: '(requests|httpx|http|urllib3.*)\.(request|stream)', arguments: [1, url] }
          - call: '(client|session|http|s)\.(get|post|head)'
            arguments: [0, url]
            with: '(?i)^[\w.]+\(\s*[\w.]*(url|uri|target|link|endpoint)'
          - call: '(client|session|http|s)\.(get|post|head)'
            arguments: [0, url]
            syntax: { rule: { kind: call, inside: { stopBy: end, kind: with_statement, regex: '^(async )?with (httpx\.\w*Client|(aiohttp\.)?ClientSession|requests\.Session)\([^\n]*\) as (client|session|http|s):' } } }
        propagators: [{ call: 'urllib(2|\.request)\.Request' }]
        sanitizers:
          - syntax: { rule: { kind: keyword_argument, regex: '^(headers|data|method)\b' } }
        guards: &host-guards
          - { syntax: { rule: { pattern: $VALUE in $_ } }, with: '^\S*(host|netloc|domain)', whole: true }
          - { syntax: { rule: { pattern: $VALUE not in $_ } }, with: '^\S*(host|netloc|domain)', whole: true, safe_if: fails }
          - { name: '.*\.netloc', whole: true, safe_if: fails }
          - { call: '(?i).*(is_safe|is_allowed|allowed_host|is_valid|is_local|is_trusted).*', arguments: [any] }
          # Its verdict is often kept in a variable, and tested later.
          - { call: '.*(url_has_allowed_host_and_scheme|is_safe_url)', arguments: [0, url], safe_if: returns }
          - { call: '(?i).*(validate|ensure|assert|check)_\w*(url|host|redirect).*', arguments: [0], safe_if: returns }
          - { call: '.*\.to_thread', arguments: [1], with: '\(\s*(validate|ensure|assert|check)_', safe_if: returns }
    examples:
      flagged:
        - requests.get(request.args["url"])
        - |
          from urllib.request import Request, urlopen
          urlopen(Request(request.form["feed"]))
        - |
          with httpx.Client() as client:
              client.get(request.args["u"])
      clean:
        - requests.get("https://api.internal/users/" + request.args["id"])
        - requests.get(API, params=request.args)
        - |
          url = request.args["url"]
          if urlparse(url).hostname not in HOSTS:
              abort(400)
          requests.get(url)

  - id: python-request-redirect
    title: Redirect to an address from the request
    lens: security
    category: open-redirect
    severity: medium
    confidence: high
    cwe: [601]
    summary: A link to this site can send its visitor on to any other, which lends a phishing page its name.
    fix: Redirect only to known paths, or check the address with `url_has_allowed_host_and_scheme`.
    keywords: [redirect, httpfound, httpseeother, "\"location\"]", "'location']"]
    match:
      flow:
        from: [request]
        harmless_after: '^(/[^/_]|https?://[^/]+/|[a-zA-Z]\w*[/?]|_)|[?#]'
        sinks:
          - call: '(.*\.)?(redirect|HttpResponse(Permanent)?Redirect|RedirectResponse|HTTPFound|HTTPSeeOther)'
            arguments: [0, url, location, to]
          - { assign: '.*\[\]', with: '^[\w.]+\[.Location.\]', within: { rule: { kind: function_definition, regex: '\b30[1-8]\b' } } }
        sanitizers:
          - name: '.*request\.(url|base_url|uri|path|full_path|path_info|rel_url|referr?er)'
          - call: '.*\.get_(full_path|absolute_url)'
          # A form's `clean_` method, in another file, is where such a field is checked.
          - name: '.*\.cleaned_data'
          - { call: '.*\.get', with: '(?i)referer' }
        guards: *host-guards
    examples:
      flagged:
        - redirect(request.args.get("next", "/"))
      clean:
        - redirect(request.url)
        - redirect("/users/" + request.args["id"])
        - |
          to = request.GET["next"]
          if url_has_allowed_host_and_scheme(to, HOSTS):
              redirect(to)

  - id: python-request-header
    title: Request data in a header of `http.server`
    lens: security
    category: header-injection
    severity: medium
    confidence: high
    cwe: [113]
    summary: '`send_header` does not reject line breaks, so the sender can add headers, or a body, to the response.'
    fix: Percent-encode the value with `urllib.parse.quote`.
    keywords: [send_header]
    match:
      flow:
        from: [request]
        sinks: [{ call: 'self\.send_header', arguments: [1] }]
        sanitizers: [{ name: 'self\.headers' }]
    examples:
      flagged:
        - |
          class Pages(BaseHTTPRequestHandler):
              def do_GET(self):
                  self.send_header("Location", unquote(self.path))
      clean:
        - self.send_header("Location", "/")

  - id: python-upload-any-type
    title: Upload of any type kept under its own name
    lens: security
    category: unrestricted-upload
    severity: medium
    confidence: low
    cwe: [434]
    summary: Nothing in this view checks the type of the upload, so a page or a script can be planted among the files that are served.
    fix: Allow only known extensions.
    yields_to: [path-traversal]
    keywords: [request.files .save(]
    match:
      syntax:
        rule:
          kind: call
          regex: '^\w+\.save\([^\n)=]*(path|name)'
          inside:
            stopBy: end
            kind: function_definition
            regex: '(?i)request\.files'
            not: { has: { stopBy: end, kind: identifier, regex: '(?i)allowed|(^|_)ext(ensions?)?(_|$)|valid|check|endswith|splitext|rsplit|suffix|mime|content_type|imghdr|^Image$' } }
    examples:
      flagged:
        - |
          def store():
              upload = request.files["file"]
              upload.save(os.path.join(UPLOADS, secure_filename(upload.filename)))
      clean:
        - |
          def store():
              upload = request.files["file"]
              if upload.filename.endswith(".png"):
                  upload.save(secure_filename(upload.filename))

  - id: python-argument-path
    title: Argument names a file in a folder, unchecked
    lens: security
    category: path-traversal
    severity: medium
    confidence: low
    cwe: [22]
    summary: The name is joined to a folder with no check. If a caller passes a user's text, `../` in it reaches any file that the server can.
    fix: Use `safe_join` or `secure_filename`, or resolve the path and check that it is inside the folder.
    except_paths: &tooling [setup.py, scripts/, tools/, bin/, ci/, docs/, management/, migrations/]
    keywords: [open( def, send_file, os.remove, read_text, read_bytes]
    if_file: 'path\.join\(\s*((settings\.)?[A-Z_]{3}|[\w.]+\.config\[|[''"])|[A-Z_]{3}\)?\s*[/+]|/[''"]\s*\+|/\{\w+\}[''"]'
    match:
      flow:
        sources:
          - parameter: '^(\w*(name|file|path)|doc\w*|report|page)\s*(:\s*str)?$'
            function: 'def [a-z]'
            uncalled: true
            # The function joins something to a fixed folder.
            within:
              rule:
                kind: function_definition
                has:
                  stopBy: end
                  any:
                    - { kind: call, regex: '^(os\.)?path\.join\(\s*((settings\.)?[A-Z_]{3,}|[\w.]+\.config\[[^\]]+\]|[''"][\w./-]+[''"])(,\s*[''"][\w./-]+[''"])*,\s*\w+\)$' }
                    - { kind: binary_operator, regex: '^((Path\()?(settings\.)?[A-Z_]{3,}\)?(\s*/\s*[''"]\w+[''"])*\s*/|[A-Z_]*(DIR|FOLDER|ROOT|PATH)\s*\+|[''"][\w./-]+/[''"]\s*\+)\s*\w+$' }
                    - { kind: string, regex: '^f.([\w./-]+|\{[A-Z_]+\})/\{\w+\}.$' }
        sinks:
          - { call: 'open|(io|codecs|aiofiles)\.open|(.*\.)?(send_file|FileResponse)|os\.(remove|unlink)', arguments: [0] }
          - { call: '.*\.((read|write)_(text|bytes)|unlink)', arguments: [receiver] }
        sanitizers: *path-sanitizers
        guards: *path-guards
    examples:
      flagged:
        - |
          def read_report(name):
              return open(os.path.join(REPORTS, name)).read()
      clean:
        - |
          def read_report(name):
              return open(os.path.join(REPORTS, os.path.basename(name))).read()
        - |
          def read(path):
              return open(path).read()

  - id: python-argument-fetched
    title: Argument fetched, whatever its host
    lens: security
    category: server-side-request-forgery
    severity: medium
    confidence: low
    cwe: [918]
    summary: The function fetches any address that it is given. If a caller passes one from a user, they can reach internal services.
    fix: Allow only known hosts, and refuse private addresses.
    # Where a web application keeps what its views call.
    paths: ["*service*", "*util*", "*helper*"]
    except_paths: *tooling
    keywords: [requests url, httpx url, urlopen url]
    match:
      flow:
        sources: [{ parameter: '^\w*(url|uri|link)\s*(:\s*str)?$', function: 'def [a-z]', uncalled: true }]
        text: '^_$'
        sinks: *fetches
        guards: *host-guards
    examples:
      path: shop/services.py
      flagged:
        - |
          def preview(url):
              return requests.get(url).text
      clean:
        - |
          def preview(url):
              validate_url(url)
              return requests.get(url).text
