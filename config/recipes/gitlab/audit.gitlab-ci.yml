# A nightly audit for a pipeline schedule, and a gate for merge requests.
# Include it from .gitlab-ci.yml, fill in the two REPLACE values, and add the masked variable ANTHROPIC_API_KEY.
.audit:
  image: rust:1.95
  variables:
    AUDIT_CODE_GIT: REPLACE_WITH_THE_GIT_URL
    AUDIT_CODE_REV: REPLACE_WITH_A_COMMIT
    AUDIT_PROVIDER: claude-code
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
    # Away from the checkout, so that nothing in it configures the tools' build.
    - cd /
    - apt-get update -qq && apt-get install -qq --no-install-recommends nodejs npm
    - npm install --global @anthropic-ai/claude-code
    - cargo install --locked --git "$AUDIT_CODE_GIT" --rev "$AUDIT_CODE_REV" --root "$CI_PROJECT_DIR/.audit-tool" audit-code
    - cd "$CI_PROJECT_DIR"
    # GitLab caches only what is inside the checkout. This keeps the tool out of the audit.
    - echo '*' > .audit-tool/.gitignore
    - export PATH="$CI_PROJECT_DIR/.audit-tool/bin:$PATH"
    - rm -f .audit-artifacts/audit-report.*
  artifacts:
    when: always
    access: developer
    expire_in: 30 days
    paths:
      - audit-report.md
      - .audit-artifacts/audit-report.*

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
        audit-code --format text --provider "$AUDIT_PROVIDER" --max-cost "$AUDIT_MAX_COST" --max-duration 2h
      else
        audit-code --format text --provider "$AUDIT_PROVIDER" --max-cost "$AUDIT_MAX_COST" --max-duration 2h \
          --fail-on high --only-new
      fi

audit-merge-request:
  extends: .audit
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  timeout: 1h
  variables:
    AUDIT_MAX_COST: "5"
  script:
    - |
      audit-code --format text --provider "$AUDIT_PROVIDER" --max-cost "$AUDIT_MAX_COST" --max-duration 30m \
        --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --fail-on high
