# Private fields in what a view answers.
shared:
  - &route { stopBy: end, kind: decorator, regex: '^@([\w.]+\.)?(route|get|post|put|patch|api_view)\(' }

rules:
  - id: python-password-sent
    title: Password or its hash in a response
    lens: security
    category: information-exposure
    severity: medium
    confidence: medium
    cwe: [200, 213, 522]
    summary: Whoever gets this response can use the password, or guess at its hash offline.
    fix: List the fields that may be shown, and leave this one out.
    keywords: [passw return, passw json, cvv return]
    if_file: '(passw\w*|cvv)[''"]?\s*[:=]\s*\w+[.\[]'
    match:
      flow:
        sources:
          - syntax:
              rule:
                any: [{ kind: pair }, { kind: keyword_argument }]
                regex: '^[''"]?(password(_hash)?|hashed_password|passwd|cvv)[''"]?\s*[:=]\s*\w+(\.\w*(pass|pw|cvv)\w*|\[(\d+|.\w*(pass|pw|cvv)\w*.)\])$'
                not: { regex: '[:=]\s*(data|body|form|payload|args|config|settings|kwargs|params)\b' }
        sinks:
          - { call: &json '(.*\.)?(jsonify|JsonResponse|JSONResponse|json_response|Response)', arguments: [any] }
          - syntax: { rule: { kind: return_statement, has: { pattern: $VALUE } } }
            within:
              rule:
                kind: function_definition
                any:
                  - follows: *route
                  - has: { field: name, regex: '^((to|as)_(dict|json)|serialize|json)' }
                    inside: { stopBy: end, kind: class_definition, has: { field: name, regex: '(User|Account|Customer|Member|Card)s?(Model)?$' } }
    examples:
      flagged:
        - 'jsonify([{"name": user.name, "password": user.password} for user in users])'
        - |
          class User(db.Model):
              def to_dict(self):
                  return {"name": self.name, "password": self.password}
      clean:
        - 'jsonify(requests.post(LOGIN, json={"password": account.password}).json())'

  - id: python-account-rows-sent
    title: Whole rows of the users' table in a response
    lens: security
    category: information-exposure
    severity: medium
    confidence: medium
    cwe: [200, 213]
    summary: The rows are sent with every column that was selected, which takes in the password or its hash.
    fix: Select only the columns that may be shown.
    keywords: [select from users json, objects .values( response]
    if_file: '(?i:from\s+users?\b)|\.values\([^)]*.password|User\.objects.*\.values\(\)'
    match:
      flow:
        sources:
          - syntax: { rule: { kind: string, regex: '(?i)^f?[''"]+\s*select\s+(\*|[\w\s,]*\bpassword\w*[\w\s,]*)\s+from\s+users?\b' } }
          - { call: '.*\.objects\b.*\.values', with: '\bUser\.objects.*\.values\(\)$|\.values\([^)]*.password.' }
        propagators: [{ call: '.*\.execute', into: receiver }, { call: '(.*\.)?(query_db|text)' }]
        sanitizers: [{ name: '.*\[\]|\w+\.(id|\w*name|email|rowcount)' }, { call: '.*\.get' }]
        text: '^_$|^$|(?i)select'
        sinks:
          - call: *json
            arguments: [any]
            unless: '(?i)\b(query|sql)\b'
            within: { rule: { kind: function_definition, not: { inside: { stopBy: end, kind: module, regex: '(pop\(|del \w+\[).passw' } } } }
    examples:
      flagged:
        - |
          def users():
              cursor.execute("SELECT * FROM users")
              return jsonify(cursor.fetchall())
      clean:
        - |
          def users():
              cursor.execute("SELECT * FROM users")
              return jsonify([row["name"] for row in cursor.fetchall()])

  - id: python-account-fields-open
    title: Private fields of an account exposed
    lens: security
    category: information-exposure
    severity: medium
    confidence: medium
    cwe: [200, 915]
    summary: The password's hash is shown with the rest, and where the class takes input, flags such as `is_staff` can be set.
    fix: List the fields that may be shown or changed.
    keywords: [meta user modelserializer, meta user modelform, objecttype meta user, autoschema meta user]
    match:
      syntax:
        rule:
          kind: class_definition
          all:
            - has: { field: name, regex: ^Meta$ }
            - regex: '\bmodel\s*=\s*((\w+\.)?(Custom)?User(Model)?|get_user_model\(\))(\s|$)'
            - any:
                - regex: 'fields\s*=\s*.__all__'
                - not: { regex: 'fields|exclude' }
                - { regex: 'exclude\s*=', not: { regex: password } }
                - regex: 'fields\s*=[^=]*[''"]password[''"]'
                  inside: { inside: { has: { field: name, regex: '^User(List|Detail)?Serializer$' }, not: { regex: 'def create' } } }
            - inside:
                inside:
                  kind: class_definition
                  has: { field: superclasses, regex: '(ModelSerializer|ModelForm|(Django|SQLAlchemy)ObjectType|AutoSchema)\)' }
                  not: { any: [{ regex: 'write_only|load_only|resolve_password' }, { has: { field: name, regex: 'Admin|Change' } }] }
    examples:
      flagged:
        - |
          class UserSerializer(ModelSerializer):
              class Meta:
                  model = User
                  fields = "__all__"
      clean:
        - |
          class UserSerializer(ModelSerializer):
              class Meta:
                  model = User
                  fields = ["id", "username"]

  - id: python-role-in-own-form
    title: Form for one's own account that sets its rights
    lens: security
    category: mass-assignment
    severity: high
    confidence: medium
    cwe: [915, 269]
    summary: Whoever signs up or edits their profile can send this field, and become an administrator.
    fix: Take the field out of the list, or make it read-only.
    keywords: [meta fields is_superuser, meta fields is_staff, meta fields is_admin]
    match:
      syntax:
        rule:
          kind: assignment
          regex: '(?s)^fields\s*=.*[''"]is_(superuser|staff|admin)[''"]'
          inside:
            stopBy: end
            kind: class_definition
            has: { field: name, regex: '(Profile|Regist|Sign[uU]p)\w*(Form|Serializer)$' }
            not: { regex: 'read_only|Admin' }
    examples:
      flagged:
        - |
          class SignUpForm(ModelForm):
              class Meta:
                  fields = ["username", "is_staff"]
      clean:
        - |
          class ProfileSerializer(ModelSerializer):
              class Meta:
                  fields = ["username", "is_staff"]
                  read_only_fields = ["is_staff"]

  - id: python-password-in-schema
    title: Password in the schema of a response
    lens: security
    category: information-exposure
    severity: medium
    confidence: medium
    cwe: [200, 213, 522]
    summary: Every response of this type carries the password or its hash.
    fix: Remove the field from the type that is sent.
    keywords: [class user password]
    match:
      syntax:
        rule:
          kind: assignment
          regex: '^(hashed_password|password(_hash)?)\s*:[^=]*$'
          inside:
            inside:
              inside:
                kind: class_definition
                any:
                  - has: { field: name, regex: '^User(Out|Response|Read|Public)$' }
                  - { has: { field: name, regex: '^User(Type)?$' }, follows: { regex: '^@strawberry\.type' }, not: { regex: Private } }
    examples:
      flagged:
        - |
          class UserOut(BaseModel):
              hashed_password: str
      clean:
        - |
          class UserIn(BaseModel):
              password: str

  - id: python-reset-token-sent
    title: Reset token handed to whoever asks for it
    lens: security
    category: information-exposure
    severity: high
    confidence: medium
    cwe: [640, 200]
    summary: The token is in the response, so anyone who knows an account's name can set its password.
    fix: Send the token only to the account's address.
    keywords: [forgot token, reset token request]
    match:
      syntax:
        rule:
          any: [{ kind: pair }, { kind: keyword_argument }]
          regex: '^[''"]?(reset_(token|code|link|url)|token|otp)[''"]?\s*[:=]\s*[\w.]+$'
          inside:
            stopBy: { kind: block }
            kind: return_statement
            regex: '^return (\{|jsonify|JsonResponse|Response)'
            inside:
              stopBy: end
              kind: function_definition
              has: { field: name, regex: 'forgot|request_(password_)?reset|reset_request' }
    examples:
      flagged:
        - |
          def forgot_password():
              return jsonify(reset_token=token)
      clean:
        - |
          def forgot_password():
              mail(user, token=token)
              return jsonify(sent=True)
