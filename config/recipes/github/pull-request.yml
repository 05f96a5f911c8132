# Audits the files that a pull request changes, and fails on a new finding that is high or worse.
# Copy it to .github/workflows/, fill in the two REPLACE values, and add the secret ANTHROPIC_API_KEY.
name: Pull request audit

on: pull_request

concurrency:
  group: audit-pull-${{ github.event.number }}
  cancel-in-progress: true

permissions:
  contents: read

env:
  AUDIT_CODE_GIT: REPLACE_WITH_THE_GIT_URL
  AUDIT_CODE_REV: REPLACE_WITH_A_COMMIT
  # Forks and Dependabot get no secrets, so the offline rules review theirs.
  AUDIT_PROVIDER: ${{ (github.event.pull_request.head.repo.full_name != github.repository || github.actor == 'dependabot[bot]') && 'builtin' || 'claude-code' }}
  AUDIT_MAX_COST: 5

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      # The tools come before the checkout, so that nothing in the repository configures their build.
      - id: tool
        uses: actions/cache/restore@v5
        with:
          path: ~/.cargo/bin/audit-code
          key: tool-${{ runner.os }}-${{ runner.arch }}-${{ env.AUDIT_CODE_REV }}
      - if: steps.tool.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "$AUDIT_CODE_GIT" --rev "$AUDIT_CODE_REV" audit-code
      - if: steps.tool.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ~/.cargo/bin/audit-code
          key: ${{ steps.tool.outputs.cache-primary-key }}
      - run: npm install --global @anthropic-ai/claude-code
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          # --since needs the merge base.
          fetch-depth: 0
      - name: Restore the last push's reviews, or else the nightly audit's
        id: store
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/audit
          key: audit-pull-${{ github.event.number }}-${{ github.event.pull_request.base.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            audit-pull-${{ github.event.number }}-${{ github.event.pull_request.base.sha }}-
            audit-nightly-

      - name: Audit
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          audit-code --artifacts-dir "$RUNNER_TEMP/audit" --format text \
            --provider "$AUDIT_PROVIDER" --max-cost "$AUDIT_MAX_COST" --max-duration 30m \
            --since "origin/$GITHUB_BASE_REF" --fail-on high --only-new

      - name: Keep what was paid for, whatever the outcome
        if: always()
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/audit
          key: ${{ steps.store.outputs.cache-primary-key }}
