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
    keywords: [open(, send_file, fileresponse, send_from_directory, os.remove, unlink, listdir, shutil, read_text, read_bytes, write_text, write_bytes]
    match:
      flow:
        from: [request]
        sinks:
          - call: 'open|(io|codecs|os|aiofiles)\.open|(.*\.)?send_file|(fastapi|starlette|aiohttp|pyramid|web)[\w.]*\.FileResponse|os\.(remove|unlink|listdir|scandir|rmdir)|shutil\.rmtree|(.*\.)?send_from_directory'
            arguments: [0, file]
          - { call: 'shutil\.(copy2?|copyfile|move)|os\.rename', arguments: [0, 1] }
          - { call: '.*\.((read|write)_(text|bytes)|unlink)', arguments: [receiver] }
        sanitizers: &path-sanitizers
          - call: 'os\.path\.basename|.*(secure_filename|safe_join|BytesIO)'
          - name: '.*\.(suffix|stem)|.*Path\(\)\.name'
        guards: &path-guards
          - { call: '.*\.(startswith|is_relative_to)', arguments: [receiver], whole: true }
          - { call: '.*\.relative_to', arguments: [receiver], whole: true, safe_if: returns }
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
        sinks: [{ call: '.*\.save', arguments: [0, dst], unless: '(?i)^[\w.]*(storage|fs)\.|,' }, { call: '.*\.save', arguments: [0], with: '^\w+\.save\(os\.path\.join' }]
        sanitizers: *path-sanitizers
        guards: *path-guards
    examples:
      flagged:
        - |
          upload = request.files["file"]
          upload.save(os.path.join(UPLOADS, upload.filename))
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
    match:
      flow:
        from: [request]
        harmless_after: '^(https?://[^/]+|_)[/?]'
        sinks:
          - call: '(requests|httpx|(requests\.[sS]ession|httpx\.\w*Client|aiohttp\.ClientSession)\(\))\.(get|post|put|patch|delete|head)|(.*\.)?(urlopen|urlretrieve)|http\.client\.HTTPS?Connection|(.*HTTPClient\(\)|(http_)?client)\.fetch'
            arguments: [0, url]
          - { call: '(requests|httpx|http|urllib3.*)\.(request|stream)', arguments: [1, url] }
          - call: '(client|session|http|s)\.(get|post|head)'
            arguments: [0, url]
            with: '(?i)^[\w.]+\(\s*[\w.]*(url|uri|target|link|endpoint)'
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
          - { call: '(?i).*(validate|ensure|assert|check)_\w*(url|host).*', arguments: [0], safe_if: returns }
    examples:
      flagged:
        - requests.get(request.args["url"])
        - |
          from urllib.request import Request, urlopen
          urlopen(Request(request.form["feed"]))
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
    keywords: [redirect, httpfound, httpseeother]
    match:
      flow:
        from: [request]
        harmless_after: '^(/[^/_]|https?://[^/]+/|[a-zA-Z]\w*[/?]|_)|[?#]'
        sinks:
          - call: '(.*\.)?(redirect|HttpResponse(Permanent)?Redirect|RedirectResponse|HTTPFound|HTTPSeeOther)'
            arguments: [0, url, location, to]
        sanitizers:
          - name: '.*request\.(url|uri|path|full_path|path_info|rel_url|referr?er)'
          - call: '.*\.get_(full_path|absolute_url)'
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
    summary: Nothing in this file checks the type of the upload, so a page or a script can be planted among the files that are served.
    fix: Allow only known extensions.
    keywords: [request.files secure_filename .save(]
    match:
      text:
        regex: '\b\w+\.save\([^\n)]*(path|name)'
        unless_file: '(?i)allowed|extension|endswith|splitext|rsplit|suffix|mimetype|content_type|imghdr|Image\.open'
    examples:
      flagged:
        - |
          upload = request.files["file"]
          upload.save(os.path.join(UPLOADS, secure_filename(upload.filename)))
      clean:
        - |
          upload = request.files["file"]
          if upload.filename.endswith(".png"):
              upload.save(secure_filename(upload.filename))
