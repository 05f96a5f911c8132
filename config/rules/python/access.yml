# Who may do what. A view is flagged only if nothing in it could be the missing check.
shared:
  - &route '^@([\w.]+\.)?(route|get|post|put|patch|delete|api_view)\('
  # A decorator that decides nothing, or only that the user is signed in.
  - &plain-decorators
    not:
      follows:
        stopBy: end
        kind: decorator
        any:
          - regex: 'dependencies\s*='
          - not:
              regex: |-
                (?x) ^@([\w.]+\.)? ( (route|get|post|put|patch|delete|api_view|require_http_methods|limit|cross_origin|swag_from)\(
                  | ( csrf_(exempt|protect) | exempt | require_(GET|POST) | atomic | never_cache | staticmethod | classmethod
                    | (login|jwt|token|auth|authentication|session)_required | requires?_(login|auth|token|jwt|authentication)
                    | authenticated | (is_)?(logged|signed)_in ) (\((login_url[^)]*)?\))? $
                  | permission_classes\(.IsAuthenticated,?.\) )
  # A test of rights, by the names that such tests have. Comments do not count.
  - &check
    any:
      - { kind: integer, regex: ^403$ }
      - kind: identifier
        regex: |-
          (?xi) forbidden | permission | denied | authori[sz] | (^|_)(can|may|owns?|owned|perms?|access|acl|allowed|scopes?|policy)(_|$)
            | ^_?(check|verify|ensure|assert|requires?)_ | _(or_403|for_user)$
        not: { regex: '^(check_password\w*|verify_password|access_token|permission_classes|permissions)$' }
      - kind: identifier
        regex: '(?i)admin|staff|superuser|role|moderator|owner'
        inside: { stopBy: { kind: block }, any: [{ kind: if_statement }, { kind: assert_statement }, { kind: parameters }] }
      - kind: string
        regex: '(?i)^.(is_)?(admin|role).$'
        inside: { stopBy: { kind: block }, kind: if_statement }
  # Code of the application's own that may be such a test under any name.
  - &possible-check
    any:
      - { kind: call, has: { field: function, kind: identifier }, inside: { kind: expression_statement }, not: { regex: '(?i)^(print|flash|abort|\w*(log|audit|query|exec|run|send|notify|save|delete|remove|update|set|add)\w*)\(' } }
      - kind: call
        inside: { stopBy: { kind: block }, kind: if_statement, field: condition }
        not: { has: { field: function, regex: '^(len|int|str|all|any|isinstance|hasattr|(is_)?logged_in|(get_)?current_user)$|^(request|os|re)\.|\.(get|is_valid|validate\w*|\w+swith|exists|first|count|strip|lower|isdigit|fetch\w+)$' } }
      - { kind: if_statement, regex: '^if \w+( is not None)?:\s*return \w+$' }
      - { kind: call, regex: '^(Depends|Security)\(', not: { regex: 'db|session|conn|database|user|auth|token|login' } }
  - &unchecked
    all:
      - *plain-decorators
      - not: { has: { stopBy: end, any: [*check, *possible-check] } }
      # A class may check for all its methods.
      - not:
          inside:
            stopBy: end
            kind: class_definition
            any:
              - has: { field: superclasses, not: { regex: '^\((LoginRequiredMixin, )?(\w+\.)?(APIView|View|MethodView|Resource|RequestHandler|Mutation)\)$' } }
              - regex: 'def (dispatch|prepare|initial)\(|decorators\s*=|permission_classes\s*=\s*.(\s*[\w.]+\s*,)?\s*(\w+\.)?(Is(Admin|Owner|Staff)|Has|Can|Django)'
              - follows: { kind: decorator, not: { regex: 'login_required|csrf_exempt|\.route\(' } }
  - &signed-in
    any:
      - follows: { stopBy: end, kind: decorator, regex: '^@[\w.]*(login|auth|jwt|token|session|logged|signed)|IsAuthenticated' }
      - has: { field: parameters, regex: 'Depends\(\s*[\w.]*(user|auth|token|login)|CurrentUser' }
      - has: { field: body, has: { kind: if_statement, has: { field: condition, regex: 'is_authenticated|logged_in\(\)|current_user\(\)|(user\w*|logged\w*|uid|id|email). (not )?in session\b|session\.get\(.(user|logged|uid)' } } }
      - has: { field: body, has: { has: { kind: assignment, regex: &held '^\w+\s*=\s*(await )?((request\.)?session(\.get\(|\[).(user|uid)\w*.[\])]|(get_)?(current_user|jwt_identity)\(\)|(request\.user|current_user|g\.user)(\.id)?)$' } } }
      - inside: { stopBy: end, kind: class_definition, regex: '^[^\n]*LoginRequiredMixin|permission_classes\s*=\s*.(\w+\.)?IsAuthenticated,?[\])]' }
  # A use of a value that cannot limit what is fetched: a test that it is there, or a page or log that shows it.
  - &idle
    any:
      - inside: { kind: attribute, regex: '\.is_authenticated$' }
      - inside: { any: [{ kind: not_operator }, { kind: if_statement }, { kind: comparison_operator, regex: ' is (not )?None$' }] }
      - inside: { stopBy: { any: [{ kind: block }, { kind: call }, { kind: comparison_operator }, { kind: conditional_expression }] }, kind: call, regex: '^(render(_template)?|print|flash|[\w.]*log(ger|ging)?\.\w+|request\.(args|form|GET|POST)\.get)\(' }
      - { inside: { kind: assignment, field: left } }
  - &principal
    any:
      - { kind: identifier, regex: '^_?(get_)?(current_\w+|jwt_identity|jwt|logged_in_user)$' }
      - { kind: attribute, regex: '^((self\.)?request\.(user\w*|auth|state|session)|g\.\w*(user|account|uid)\w*|self\.(current_)?user|info\.context)$' }
      - { kind: subscript, regex: '^session\[' }
      - { kind: call, regex: '^session\.get\([''"]' }
      # Whatever is given the whole request can find the user.
      - { kind: identifier, regex: ^request$, inside: { kind: argument_list, not: { follows: { regex: '^(render|messages\.\w+)$' } } } }
  - &ignores-user
    all:
      - not:
          has:
            field: body
            has:
              stopBy: end
              all:
                - *principal
                - not: *idle
                # Kept in a variable that is as idle.
                - not:
                    inside:
                      stopBy: { kind: block }
                      all:
                        - { kind: assignment, regex: *held, has: { field: left, pattern: $HELD } }
                        - inside: { stopBy: end, kind: function_definition, not: { has: { stopBy: end, kind: identifier, pattern: $HELD, not: *idle } } }
      # What FastAPI or a decorator passes in.
      - not:
          all:
            - has:
                field: parameters
                has:
                  regex: 'Depends\(\s*[\w.]*(user|auth|token|login)|CurrentUser|^(user|me|claims|identity|payload)$'
                  any: [{ kind: identifier, pattern: $USER }, { has: { nthChild: 1, pattern: $USER } }]
            - has: { field: body, has: { stopBy: end, pattern: $USER, not: *idle } }
  # Nothing in the view looks at who is calling.
  - &anonymous
    all:
      - *unchecked
      - not: *signed-in
      - not: { has: { field: parameters, has: { regex: 'Depends|Security|Header|Cookie|Dep$|Current', not: { regex: '^(db|session|conn)\b' } } } }
      - not:
          has:
            stopBy: end
            any:
              - *principal
              - { kind: integer, regex: ^401$ }
              - { kind: identifier, regex: ^session$, inside: { any: [{ kind: comparison_operator }, { kind: attribute, regex: '^session\.(pop|clear)' }] } }
              - { kind: identifier, regex: '(?i)token|auth(_|$|ent)|jwt|cookie|headers|signature|api_key|logged|^(key|secret|code|hash|remote_addr|otp|pin|uuid)$|(old|current)_pass|check_pass' }

rules:
  - id: python-record-unowned
    title: Record chosen by the request, with no check of its owner
    lens: security
    category: broken-access-control
    severity: medium
    confidence: medium
    cwe: [639, 862]
    summary: The view asks that its user be signed in, and never whether the record is theirs, so any user reaches another's by changing the id.
    fix: Add the signed-in user to the query, or compare them with the record's owner.
    yields_to: [sql-injection]
    keywords: [_required, require_, requires_, authenticated, loginrequired, depends(, currentuser, in session, session.get(, logged_in, signed_in, current_user, "session["]
    if_file: '@[\w.]*(login|auth|jwt|token|session|logged|signed)|IsAuthenticated\b|Depends\(|CurrentUser|is_authenticated|in session\b|session(\.get\(|\[).(user|logged|uid)|LoginRequiredMixin|(current_user|jwt_identity|logged_in)\(\)'
    match:
      flow:
        from: [request]
        sources: [{ parameter: '^(\w+_(id|pk|number|no)|\w{0,3}id|pk|username)\b', unless: Depends, uncalled: true }]
        strict: true
        propagators: [{ call: 'int|.*(UUID|ObjectId)' }]
        sinks:
          # Reading what is private by its nature.
          - call: '(.*\.)?((get|find|fetch|load|read|delete|update)(_\w+)?|filter(_by)?)'
            arguments: [any]
            with: &private |-
              (?xi) ^ ( (\w+\.)* | ([\w.]*get(_object)?(_or_404)?|[\w.]*query|select)\(\s*(\w+\.)? | [\w.]*\b(get|find|fetch|load|read|delete|update)_
                      | f?['"]+\s*select\s[^;]*?\sfrom\s+ )
                ( [a-z]+_ | (?-i:[A-Z][a-z]+) )?
                ( user | account | profile | customer | patient | employee | order | invoice | receipt | payment | transaction | card | bill
                | wallet | address | message | note | document | ticket | booking | reservation | appointment | record | prescription | payslip
                | salary | loan | statement | todo | task | cart | basket | grade | upload | attachment | file | conversation ) (s|es|Model)?
                ( (\.(query|objects))?\.(get|get_or_404|(get|find)_by_id)\(\s*(int\(|request\.|\w*(id|pk)\b|\w+\.\w*id\)|\w+\[.\w*id.\])
                | (\.(query|objects)|\))?\.(filter_by|filter|where|(find|delete|update)_one)\(\W*(\w+\.)?(pk|(user|owner|employee|customer|patient|account)?_?id)\b
                | \)\.get\( | ,\s*\w*(id|pk)\b | (_by_id)?\(([\w.]+,\s*)?[\w.=]*id\)$ | \s+where\s+\w*(id|number)\s*= )
            unless: '^(request|data|form|body|payload)\b'
            within: &view { rule: { kind: function_definition, all: [*signed-in, *unchecked, *ignores-user] } }
          - syntax: &compared { rule: { kind: call, has: { field: arguments, has: { kind: comparison_operator, regex: '^[\w.]+\.(user_)?id\s*==', has: { nthChild: 2, pattern: $VALUE } } } } }
            with: *private
            within: *view
          # SQL, whose text may be in a variable. A change counts in any table.
          - call: '(?i).*(execute|query|fetch_?(one|all|row))\w*|(db|database|store|dao)\.\w+'
            arguments: [1]
            syntax:
              rule:
                kind: call
                any:
                  - has: { field: arguments, has: &statement { kind: string, any: [{ regex: *private }, { regex: '(?is)^f?[''"]+\s*(delete\s+from|update)\s.*\swhere\s+\w*id\s*=' }] } }
                  - has: { field: arguments, has: { nthChild: 1, kind: identifier, pattern: $SQL } }
                    inside: { stopBy: end, follows: { has: { kind: assignment, all: [{ has: { field: left, pattern: $SQL } }, { has: *statement }] } } }
            within: *view
          # Changing anything.
          - call: '(\w+\.)*[A-Z]\w+\.(query|objects)\.(get|get_or_404|filter_by|filter)|(.*\.)?get_object_or_404|(db\.)?(session|db)\.get(_or_404)?|.*\.query\(\)\.(get|filter_by)'
            arguments: [any]
            with: '(?i)[(,]\s*(int\(|request\.|\w*(id|pk)\b)[^()]*\)*$'
            within: &change
              rule:
                kind: function_definition
                has: { field: name, regex: '(^|_)(delete|remove|destroy|edit|update|cancel|put|patch)($|_)' }
                all: [*signed-in, *unchecked, *ignores-user]
          - { syntax: *compared, within: *change }
    examples:
      flagged:
        - |
          @app.route("/orders/<int:order_id>")
          @login_required
          def show(order_id):
              # The owner is not checked.
              return render_template("order.html", me=current_user, order=Order.query.get_or_404(order_id))
        - |
          @router.get("/{key_id}")
          def show(key_id: int, db=Depends(get_db), me=Depends(get_current_user)):
              return db.query(Invoice).filter(Invoice.id == key_id).first()
        - |
          def show(id):
              me = session.get("user_id")
              if not me:
                  abort(401)
              return Note.query.get(id)
        - |
          @app.post("/drop")
          def drop():
              if "user" not in session:
                  abort(401)
              db.execute("DELETE FROM posts WHERE id = ?", (request.form["id"],))
      clean:
        - |
          @login_required
          def show(request, pk):
              return get_object_or_404(Order, pk=pk, buyer=request.user)
        - |
          @router.get("/{key_id}")
          def show(key_id: int, db=Depends(get_db), me=Depends(get_current_user)):
              return db.query(Invoice).filter(Invoice.id == key_id, Invoice.buyer == me.id).first()
        - |
          @login_required
          @clerks_only
          def show(request, pk):
              return Order.objects.get(pk=pk)
        - |
          @login_required
          def show(request, pk):
              return Product.objects.get(pk=pk)
        - |
          @login_required
          def show(request, pk):
              return render(request, "order.html", {"order": Order.objects.get(pk=pk, buyer=request.user)})
        - |
          @login_required
          def drop(id):
              get_post(id)
              db.execute("DELETE FROM posts WHERE id = ?", (id,))
        - |
          @login_required
          def show(id):
              note = Note.query.get(id)
              if not note.readable():
                  abort(404)
        - |
          def show(id):
              me = session["user_id"]
              note = Note.query.get(id)
              if note.writer != me:
                  abort(404)

  - id: python-route-open
    title: Sensitive route that asks for no sign-in
    lens: security
    category: broken-access-control
    severity: medium
    confidence: medium
    cwe: [306, 862]
    summary: The route administers, deletes or shows private records, and does not check who calls it. Nothing in this file does so for it.
    fix: Require a signed-in user who has the right to do this.
    keywords: [_required, require_, requires_, depends(, in session, session.get(, flask( route(, fastapi(]
    if_file: '@([\w.]+\.)?(route|get|post|put|patch|delete|api_view)\(|(?m)^def \w+\(request[,)]'
    match:
      syntax:
        rule:
          kind: function_definition
          all:
            - any:
                - follows:
                    stopBy: end
                    kind: decorator
                    all:
                      - regex: *route
                      - regex: |-
                          (?x) ^[^(]*\.delete\( | ['"]DELETE['"]
                            | ^[^,]* ( /(admin|debug|internal)\b | [/_-](delete|remove|promote|backup|dump|transfer|(change|update)[_-]?password)\b
                                     | /(api/(v\d/)?users/?['"]|(accounts?|balance|orders?|invoices?|patients?|messages?|payments?|transactions?|api/(v\d/)?users?)/[<{]
                                       | users?/\{\w*id\}) )
                    not: { regex: 'log_?(in|out)|sign_?(in|up|out)|register|reset|health|static|session' }
                  # It does more than show a page.
                  has: { field: body, has: { stopBy: end, kind: call, not: { regex: '^(render_template|redirect|url_for|jsonify)\(' } } }
                # A Django view.
                - regex: '^def [a-z]\w*\(request[,)]'
                  not: { inside: { stopBy: end, kind: function_definition } }
                  all:
                    - has: { stopBy: end, kind: return_statement, regex: '^return (render|redirect|\w*Response\w*)\(' }
                    - any:
                        - has: { field: name, regex: '^admin_|_admin$', not: { regex: 'log_?(in|out)' } }
                        - has: { stopBy: end, any: [{ kind: call, regex: '\.delete\(\)$' }, { kind: assignment, regex: '^\w+\.is_(staff|superuser|admin)\s*=' }] }
            - *anonymous
            - inside:
                stopBy: end
                kind: module
                regex: '(?m)^@[\w.]*(_required|requires?_(login|auth|admin))|Depends\(\s*[\w.]*(user|admin|auth)|not in session\b|not session\.get\(|^\w+ = (Flask|FastAPI)\('
                not:
                  any:
                    - regex: '(APIRouter|FastAPI)\([^)]*dependencies\s*=|\.before_request\(\w|url_value_preprocessor|add_middleware\(\s*\w*Auth|BasicAuth\('
                    - has: { kind: decorated_definition, regex: '(?s)^@[\w.]+\.(before_request|middleware)\b.*(abort|redirect|40[13]|_required)' }
    examples:
      flagged:
        - |
          @app.route("/home")
          @login_required
          def home(): ...
          @app.route("/admin/users/<int:n>", methods=["POST"])
          def drop(n):
              db.session.delete(User.query.get(n))
      clean:
        - |
          @bp.before_request
          @login_required
          def guard(): ...
          @bp.route("/admin/users")
          def users(): ...
        - |
          @app.route("/home")
          @login_required
          def home(): ...
          @app.route("/admin/users")
          def users():
              require_admin()

  - id: python-admin-route-any-user
    title: Administrator's route open to every user
    lens: security
    category: broken-access-control
    severity: medium
    confidence: medium
    cwe: [862, 285]
    summary: The route asks that its user be signed in, and not that they be an administrator.
    fix: Check the user's role.
    keywords: [/admin, def admin_]
    match:
      syntax:
        rule:
          kind: function_definition
          all:
            - any:
                - follows: { stopBy: end, kind: decorator, regex: '^@[\w.]+\([''"](/api(/v\d)?)?/admin\b', not: { regex: 'log_?(in|out)' } }
                - regex: '^def admin_(panel|dashboard|users|page|view|home)\w*\(request'
            - *signed-in
            - *unchecked
            - *ignores-user
            - not: { inside: { stopBy: end, kind: module, regex: '(?s)before_request\b.{0,300}(admin|role)|dependencies\s*=' } }
    examples:
      flagged:
        - |
          @app.route("/admin/users")
          @login_required
          def users():
              return render_template("users.html", users=User.query.all())
      clean:
        - |
          @app.route("/admin/users")
          @login_required
          def users():
              if not current_user.is_admin:
                  abort(404)

  - id: python-accounts-open
    title: Accounts that anyone may list and change
    lens: security
    category: broken-access-control
    severity: high
    confidence: medium
    cwe: [306, 862]
    summary: The view serves every account, and allows any caller.
    fix: Require a permission, and limit the queryset to what the caller may see.
    keywords: [permission_classes user.objects.all]
    match:
      syntax:
        rule:
          kind: assignment
          regex: '^permission_classes\s*=\s*[\[(]\s*((\w+\.)?AllowAny,?)?\s*[\])]$'
          inside:
            stopBy: end
            kind: class_definition
            regex: 'queryset\s*=\s*\w*User\.objects\.all\(\)'
            has: { field: superclasses, regex: '\bModelViewSet|(Update|Destroy)\w*APIView' }
            not: { regex: 'def get_(permissions|queryset|object)' }
    examples:
      flagged:
        - |
          class Users(ModelViewSet):
              queryset = User.objects.all()
              permission_classes = [AllowAny]
      clean:
        - |
          class SignUp(CreateAPIView):
              queryset = User.objects.all()
              permission_classes = [AllowAny]

  - id: python-generic-view-unowned
    title: Generic view over the records of every user
    lens: security
    category: broken-access-control
    severity: medium
    confidence: medium
    cwe: [639, 862]
    summary: The view asks only that its user be signed in, and takes the record from all that there are, so any user reaches another's.
    fix: Filter by the signed-in user in `get_queryset`.
    keywords: [loginrequiredmixin model, isauthenticated queryset]
    match:
      syntax:
        rule:
          kind: class_definition
          all:
            - any:
                - has: { field: superclasses, regex: '^\(LoginRequiredMixin, (\w+\.)?(Detail|Update|Delete)View\)$' }
                - regex: 'permission_classes\s*=\s*.(\w+\.)?IsAuthenticated,?[\])]'
                  has: { field: superclasses, regex: '^\((\w+\.)?(ModelViewSet|Retrieve\w*APIView)\)$' }
            - regex: '\b(model|queryset)\s*=\s*\w*(User|Account|Profile|Order|Invoice|Payment|Transaction|Card|Address|Message|Note|Document|Ticket|Booking|Appointment|Record)(\.objects\.all\(\))?\s'
          not: { any: [{ regex: 'def (get_(queryset|object|permissions)|dispatch)|filter_backends|request\.user[^)\s]*\s*[!=]=|[!=]=\s*[\w.]*request\.user' }, { follows: { kind: decorator } }] }
    examples:
      flagged:
        - |
          class Edit(LoginRequiredMixin, UpdateView):
              model = Order
              fields = ["address"]
      clean:
        - |
          class Edit(LoginRequiredMixin, UpdateView):
              model = Order
              def get_queryset(self):
                  return self.request.user.orders

  - id: python-role-from-cookie
    title: Identity or role taken on the client's word
    lens: security
    category: broken-authentication
    severity: medium
    confidence: medium
    cwe: [807, 565]
    summary: The client can set this cookie, header or field to anything, and so be whoever it likes.
    fix: Keep the user and the role in the signed session.
    keywords: [request.cookies, get_cookie, x-user, x-role, x-admin, x-is-admin, x_user, x_role, x_admin, if request. admin]
    match:
      text:
        regex: |-
          (?xim) ^[^\#\n]*? (?P<at>
              ( request\.cookies(\.get\(|\[) | (self|request)\.get_cookie\( ) \s*
                ['"] (is_?admin|admin|(user_?)?(role|type|level)|user(_?id|name)?|uid|logged_?in|authenticated) ['"]
            | request\.(headers|META)(\.get\(|\[) \s* ['"] (http_)?x[-_] (user[-_]?(id|role)|role|(is[-_])?admin) ['"]
            | \bx_(user_(id|role)|role|(is_)?admin) \s*: [^\n]* Header\(
            | \bif\ request\.(args|form|values|GET|POST)(\.get\(|\[) ['"] (is_)?admin ['"] [^\n]{1,12} [!=]=
          )
        unless: 'secret\s*=|set_cookie'
    examples:
      flagged:
        - allowed = request.cookies.get("is_admin") == "1"
        - role = request.headers.get("X-User-Role")
      clean:
        - theme = request.cookies.get("theme")
        - name = request.get_cookie("user", secret=KEY)

  - id: python-role-from-request
    title: User chooses their own role
    lens: security
    category: mass-assignment
    severity: high
    confidence: medium
    cwe: [915, 269]
    summary: The role that is stored comes from the request, and the view does not check that its sender may grant it.
    fix: Set the role on the server, and change it only in a view for administrators.
    keywords: [role request, is_admin request, is_staff request, is_superuser request, role depends(, is_admin depends(]
    if_file: 'def \w*(regist|sign_?up|profile|account|settings|_user\(|_me\()'
    match:
      flow:
        sources:
          - { call: &body '(.*request\.\w+|data|body|payload|form|json_data)\.get', with: &role '[\[(][''"](role|is_?admin|admin|is_staff|is_superuser)[''"]' }
          - { name: '(.*request\.\w+|data|body|payload|form|json_data)\[\]', with: *role }
          - name: '(data|body|payload|req|user_in|user_data)\.(role|is_admin|is_superuser)'
          - { syntax: { rule: { kind: comparison_operator, regex: '^(request\.\w+|data)(\.get\(|\[).(is_?admin|is_staff|is_superuser).[^=]*==' } } }
        propagators: [{ call: 'bool|int' }]
        strict: true
        guards:
          - syntax: { rule: { pattern: $VALUE in $_ } }
            unless: &grants '(?i)admin'
          - { syntax: { rule: { pattern: $VALUE not in $_ } }, unless: *grants, safe_if: fails }
        sinks:
          - call: '(.*\.)?(\w*User|Account|create|create_user)'
            arguments: [role, is_admin, admin, is_staff, is_superuser]
            within: &self-service
              rule:
                kind: function_definition
                has: { field: name, regex: 'regist|sign_?up|profile|account|settings|(create|update|edit)_(user|me)$' }
                all:
                  - *plain-decorators
                  - not: { has: { stopBy: end, all: [*check], not: { inside: { stopBy: { kind: block }, kind: if_statement, has: { field: condition, regex: '^\S+ in (data|body|request\.\w+)$' } } } } }
          - { assign: '(.*\.)?\w*(user|account|profile)\.(role|is_admin|is_staff|is_superuser)', within: *self-service }
          - { call: '.*\.execute', arguments: [1], with: '(?i)(insert\s+into|update)\s+users?\b', within: *self-service }
    examples:
      flagged:
        - |
          def register():
              save(User(name=request.form["name"], role=request.form.get("role", "user")))
      clean:
        - |
          @admin_required
          def create_user():
              save(User(name=request.form["name"], role=request.form["role"]))
