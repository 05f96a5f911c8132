# Reviews what a pull request changes, comments on it, and fails if it introduces a finding that is high or worse.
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
  AUDIT_PROVIDER: ${{ (github.event.pull_request.head.repo.full_name != github.repository || github.actor == 'dependabot[bot]') && 'builtin' || 'anthropic-api' }}
  # Pinned, so that findings and costs change only when you choose.
  AUDIT_MODEL: claude-sonnet-5-5
  AUDIT_MAX_COST: 5

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      # The tools come before the checkout, so that nothing in the repository configures their build.
      - &cached-tool
        id: tool
        uses: actions/cache/restore@v5
        with:
          path: ~/.cargo/bin/audit-code
          key: tool-${{ runner.os }}-${{ runner.arch }}-${{ env.AUDIT_CODE_REV }}
      - &build-tool
        if: steps.tool.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "$AUDIT_CODE_GIT" --rev "$AUDIT_CODE_REV" audit-code
      - if: steps.tool.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ~/.cargo/bin/audit-code
          key: ${{ steps.tool.outputs.cache-primary-key }}
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          # --since needs the merge base.
          fetch-depth: 0
      # The gate needs no cache. This one only saves paying again for what a push left alone.
      - name: Restore the last push's reviews
        id: store
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/audit
          key: audit-pull-${{ github.event.number }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: audit-pull-${{ github.event.number }}-
      - name: Drop the last push's reports, so that an error cannot publish them again
        run: rm -f "$RUNNER_TEMP"/audit/audit-report.* "$RUNNER_TEMP/audit/audit-findings.json"

      - name: Audit
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # GitHub signals only the shell of a cancelled step, so the audit must take its place.
        run: |
          exec audit-code --artifacts-dir "$RUNNER_TEMP/audit" --format text \
            --report "$RUNNER_TEMP/audit/audit-report.md" \
            --provider "$AUDIT_PROVIDER" --model "$AUDIT_MODEL" \
            --max-cost "$AUDIT_MAX_COST" --max-duration 30m \
            --since "origin/$GITHUB_BASE_REF" --only-new --fail-on high

      - name: Keep what was paid for, whatever the outcome
        if: always()
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/audit
          key: ${{ steps.store.outputs.cache-primary-key }}
      - name: Upload the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: audit-report
          path: |
            ${{ runner.temp }}/audit/audit-report.*
            ${{ runner.temp }}/audit/audit-findings.json
          overwrite: true
          retention-days: 30

  # A job of its own, so that no reviewer runs beside a token that can write.
  publish:
    needs: audit
    # The token of a fork's or Dependabot's pull request cannot comment.
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      pull-requests: write
    steps:
      - *cached-tool
      - *build-tool
      - uses: actions/download-artifact@v7
        with:
          name: audit-report
          path: ${{ runner.temp }}/audit
      - name: Publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          exec audit-code publish --report "$RUNNER_TEMP/audit/audit-findings.json" --format text
