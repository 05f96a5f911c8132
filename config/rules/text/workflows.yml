rules:
  - id: workflow-script-injection
    title: Event text pasted into a script
    lens: security
    category: command-injection
    severity: high
    confidence: high
    cwe: [78]
    summary: The expression is replaced before the script runs, and an outsider writes its text, so a crafted title, comment or branch name runs commands with the job's token and secrets.
    fix: Pass the value through `env`, and read it in the script as a quoted variable.
    paths: &workflows ["**/.github/workflows/*.yml", "**/.github/workflows/*.yaml", action.yml, action.yaml]
    keywords: [github.event., github.head_ref]
    match:
      text:
        # A script is its key's line and the deeper ones after it. With no back-references, each depth is spelled out.
        regex: |-
          (?mx) ^ (?: [\ -]{4}  (?:run|script): .*? (?: \n (?: \ {5}.*?  | [\ \r]* ) )*?
                    | [\ -]{6}  (?:run|script): .*? (?: \n (?: \ {7}.*?  | [\ \r]* ) )*?
                    | [\ -]{8}  (?:run|script): .*? (?: \n (?: \ {9}.*?  | [\ \r]* ) )*?
                    | [\ -]{10} (?:run|script): .*? (?: \n (?: \ {11}.*? | [\ \r]* ) )*?
                    | [\ -]{12} (?:run|script): .*? (?: \n (?: \ {13}.*? | [\ \r]* ) )*?
                    | [\ -]{14} (?:run|script): .*? (?: \n (?: \ {15}.*? | [\ \r]* ) )*?
                    | [\ -]{16} (?:run|script): .*? (?: \n (?: \ {17}.*? | [\ \r]* ) )*? )
          (?P<at> \$\{\{ \s* (?: [\w.]+ \s*\|\|\s* )* github\.
            (?: head_ref
              | event\. (?: (?:issue|pull_request|discussion)\.(?:title|body) | (?:comment|review)\.body
                          | pull_request\.head\.(?:ref|label) | workflow_run\.(?:head_branch|display_title)
                          | (?:(?:workflow_run\.)?head_commit|commits\[\d+\])\.(?:message|author\.(?:name|email)) ) )
            \s* (?: \}\} | \|\| ) )
        # Under `pull_request` alone, a fork's job has no secrets and already runs the fork's code.
        if_file: '(?m)^[^#\n]*\b(pull_request_target|issue_comment|workflow_run|workflow_call|discussion(_comment)?|composite)\b|^\s*(issues|push):\s*(\{|$)|^on:.*\b(issues|push)\b'
    examples:
      path: .github/workflows/triage.yml
      flagged:
        - |
          on: issues
          jobs:
            triage:
              steps:
                - run: |
                    date

                    echo "${{ github.event.issue.title }}"
        - |
          on: pull_request_target
          jobs:
            show:
              steps:
              - run: git log ${{ github.head_ref }}
      clean:
        - |
          on: issues
          jobs:
            triage:
              steps:
                - run: echo "$TITLE" ${{ github.event.issue.number }}
                  env:
                    TITLE: ${{ github.event.issue.title }}

  - id: workflow-untrusted-checkout
    title: Pull request's code run with the repository's secrets
    lens: security
    category: supply-chain
    severity: high
    confidence: medium
    cwe: [829]
    summary: The trigger gives the job the base repository's token and secrets, and the job checks out and builds the pull request, so any fork can take them.
    fix: Build under `pull_request`, and do the privileged part in a workflow that never runs the fork's files.
    paths: *workflows
    keywords: [pull_request_target, workflow_run]
    match:
      text:
        # The lines between stay deeper than a job's name, and so in one job.
        regex: |-
          (?mx) ^ [^\#\n]*? (?P<at> ref: .* (?: pull_request\.(?:head\.(?:sha|ref)|merge_commit_sha) | github\.head_ref | workflow_run\.head_sha | refs/pull/ )
                                  | gh\ pr\ checkout )
          .* (?: \n (?: \ {4}.* | \s* ) )*? \n \ {4}[\ -]*
          (?: (?:run:\ +)? (?: (?:npm|pnpm|yarn|make|mvn|gradle|cargo|pytest|tox|bundle|dotnet)(?:\s|$) | go\ (?:test|run|generate) | pip\ install\ (?:-[er]|\.) | \./\w )
            | uses:\ +\./ )
        if_file: '(?m)^[^#\n]*\bpull_request_target\b|^\s*workflow_run:'
        # An approval, a label, or a test of where the code comes from.
        unless_file: '(?m)^\s*environment:|\.labels?\.|author_association|\.full_name\s*==|\.fork\b|\.merged\b|(actor|login)\s*==|\.event\s*==\s*.push|workflow_run:(\n\s+.*){1,4}branches:'
    examples:
      path: .github/workflows/test.yml
      flagged:
        - |
          on: pull_request_target
          jobs:
            test:
              steps:
                - uses: actions/checkout@v4
                  with:
                    ref: ${{ github.event.pull_request.head.sha }}
                - run: npm ci
      clean:
        - |
          on: pull_request_target
          jobs:
            test:
              steps:
                - uses: actions/checkout@v4
                - run: npm ci
        - |
          on: pull_request
          jobs:
            test:
              steps:
                - uses: actions/checkout@v4
                  with:
                    ref: ${{ github.head_ref }}
                - run: npm ci

  - id: workflow-all-secrets
    title: Every secret handed to a step
    lens: security
    category: secret-exposure
    severity: medium
    confidence: high
    cwe: [200]
    summary: The step gets all the secrets of the repository and its organisation, so any fault in it or in what it runs exposes them all.
    fix: Pass the secrets that the step needs, by name.
    paths: *workflows
    keywords: [tojson(secrets)]
    match:
      text:
        regex: '(?i)\$\{\{\s*toJSON\(secrets\)'
        unless: '^\s*#'
    examples:
      path: .github/workflows/deploy.yml
      flagged:
        - 'ALL: ${{ toJSON(secrets) }}'
      clean:
        - 'KEY: ${{ secrets.DEPLOY_KEY }}'

  - id: workflow-unsecure-commands
    title: Log lines may set a job's environment
    lens: security
    category: command-injection
    severity: medium
    confidence: high
    cwe: [77]
    summary: With this switch, any text that a step prints can set variables and the path of the later steps.
    fix: Remove it, and write to `$GITHUB_ENV` and `$GITHUB_PATH`.
    paths: *workflows
    keywords: [actions_allow_unsecure_commands]
    match:
      text:
        regex: '(?m)^ *ACTIONS_ALLOW_UNSECURE_COMMANDS: *["'']?true'
    examples:
      path: .github/workflows/build.yml
      flagged:
        - 'ACTIONS_ALLOW_UNSECURE_COMMANDS: true'
      clean:
        - 'ACTIONS_ALLOW_UNSECURE_COMMANDS: false'
