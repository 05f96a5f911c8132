# A nightly audit for a pipeline schedule, and a gate for merge requests.
# Include it from .gitlab-ci.yml, fill in the two REPLACE values, and add the masked variable ANTHROPIC_API_KEY.
# For comments, add the masked variable GITLAB_TOKEN with the environment scope audit-publish. It is a project access token
# with the scope api and the role Developer.
# The jobs are in the stage `test`, so a pipeline that lists its own stages must have that one.

# Without these rules, a merge request's pipeline would hold only the audit, and could pass in the place of the one with your
# tests. With them, jobs that have no rules run in it too. Move them to .gitlab-ci.yml, or merge them with its own workflow.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always

.audit-tool:
  image: rust:1.95
  variables:
    AUDIT_CODE_GIT: REPLACE_WITH_THE_GIT_URL
    AUDIT_CODE_REV: REPLACE_WITH_A_COMMIT
  cache:
    - key: audit-tool-$AUDIT_CODE_REV
      paths: [.audit-tool]
  before_script: &install-tool
    # Away from the checkout, so that nothing in it configures the tool's build.
    - cd /
    - cargo install --locked --git "$AUDIT_CODE_GIT" --rev "$AUDIT_CODE_REV" --root "$CI_PROJECT_DIR/.audit-tool" audit-code
    - cd "$CI_PROJECT_DIR"
    # GitLab caches only what is inside the checkout. This keeps the tool out of the audit.
    - echo '*' > .audit-tool/.gitignore
    - export PATH="$CI_PROJECT_DIR/.audit-tool/bin:$PATH"

.audit:
  extends: .audit-tool
  variables:
    AUDIT_PROVIDER: anthropic-api
    # Pinned, so that findings and costs change only when you choose.
    AUDIT_MODEL: claude-sonnet-5-5
    # --since needs the merge base.
    GIT_DEPTH: "0"
  cache:
    - key: audit-tool-$AUDIT_CODE_REV
      paths: [.audit-tool]
      when: always
    # Keeps what was paid for, whatever the outcome.
    - key: audit-$CI_COMMIT_REF_SLUG
      paths: [.audit-artifacts]
      when: always
  before_script:
    # No reviewer may run with this token, even if its variable was given no environment scope.
    - unset GITLAB_TOKEN
    - *install-tool
    - rm -f .audit-artifacts/audit-report.* .audit-artifacts/audit-findings.json
  artifacts:
    when: always
    access: developer
    expire_in: 30 days
    paths:
      - audit-report.md
      - .audit-artifacts/audit-report.*
      - .audit-artifacts/audit-findings.json
    reports:
      codequality: .audit-artifacts/audit-report.codequality.json

audit-nightly:
  extends: .audit
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $AUDIT_ACCEPT == "true"
  resource_group: audit-nightly
  # Longer than --max-duration, so that there is time to report and to save the cache.
  timeout: 3h
  variables:
    AUDIT_MAX_COST: "20"
  script:
    - |
      if [ "${AUDIT_ACCEPT:-}" = true ]; then
        audit-code --format text --provider "$AUDIT_PROVIDER" --model "$AUDIT_MODEL" \
          --max-cost "$AUDIT_MAX_COST" --max-duration 2h
      else
        audit-code --format text --provider "$AUDIT_PROVIDER" --model "$AUDIT_MODEL" \
          --max-cost "$AUDIT_MAX_COST" --max-duration 2h \
          --fail-on high --only-new
      fi

audit-merge-request:
  extends: .audit
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  timeout: 1h
  variables:
    AUDIT_MAX_COST: "5"
    TARGET: $CI_MERGE_REQUEST_TARGET_BRANCH_NAME
  script:
    # With the diff base instead, a merged results pipeline would count the target's own commits as the change.
    - git fetch origin "+refs/heads/$TARGET:refs/remotes/origin/$TARGET"
    - |
      audit-code --format text --provider "$AUDIT_PROVIDER" --model "$AUDIT_MODEL" \
        --max-cost "$AUDIT_MAX_COST" --max-duration 30m \
        --since "origin/$TARGET" --only-new --fail-on high

# A job of its own, so that no reviewer runs beside a token that can write.
audit-publish:
  extends: .audit-tool
  needs: [audit-merge-request]
  rules:
    # A fork's pipeline has no token. The findings are posted also when they have failed the gate.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: always
      allow_failure: true
  environment:
    name: audit-publish
    action: access
  resource_group: audit-publish-$CI_MERGE_REQUEST_IID
  timeout: 30m
  script:
    - audit-code publish --report .audit-artifacts/audit-findings.json --format text
