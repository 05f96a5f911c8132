# Audits the default branch each night, and fails on a new finding that is high or worse.
# Copy it to .github/workflows/, fill in the two REPLACE values, and add the secret ANTHROPIC_API_KEY.
name: Nightly audit

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Accept the findings that there are, so that only later ones fail
        type: boolean

concurrency: audit-nightly

permissions:
  contents: read

env:
  AUDIT_CODE_GIT: REPLACE_WITH_THE_GIT_URL
  AUDIT_CODE_REV: REPLACE_WITH_A_COMMIT
  AUDIT_PROVIDER: anthropic-api
  # Pinned, so that findings and costs change only when you choose.
  AUDIT_MODEL: claude-sonnet-5-5
  AUDIT_MAX_COST: 20

jobs:
  audit:
    runs-on: ubuntu-latest
    # Longer than --max-duration, so that there is time to report and to save the cache.
    timeout-minutes: 300
    permissions:
      actions: read
      contents: read
      security-events: write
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
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          # With the history, an edited file costs only its change.
          fetch-depth: 0
      - uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/audit
          key: audit-nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: audit-nightly-
      - name: Drop last night's reports, so that an error cannot publish them again
        run: rm -f "$RUNNER_TEMP"/audit/audit-report.* "$RUNNER_TEMP/audit/audit-findings.json"

      - name: Audit
        if: ${{ !inputs.accept }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # GitHub signals only the shell of a cancelled step, so the audit must take its place.
        run: |
          exec audit-code --artifacts-dir "$RUNNER_TEMP/audit" --format text \
            --report "$RUNNER_TEMP/audit/audit-report.md" \
            --provider "$AUDIT_PROVIDER" --model "$AUDIT_MODEL" \
            --max-cost "$AUDIT_MAX_COST" --max-duration 4h \
            --fail-on high --only-new
      - name: Audit and accept
        if: inputs.accept
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          exec audit-code --artifacts-dir "$RUNNER_TEMP/audit" --format text \
            --report "$RUNNER_TEMP/audit/audit-report.md" \
            --provider "$AUDIT_PROVIDER" --model "$AUDIT_MODEL" \
            --max-cost "$AUDIT_MAX_COST" --max-duration 4h

      - name: Keep what was paid for, whatever the outcome
        if: always()
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/audit
          key: audit-nightly-${{ github.run_id }}-${{ github.run_attempt }}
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
      - name: Leave out dismissed findings, since GitHub ignores suppressions
        id: sarif
        if: ${{ !cancelled() }}
        run: |
          jq 'del(.runs[].results[] | select(.suppressions != []))' \
            "$RUNNER_TEMP/audit/audit-report.sarif" > "$RUNNER_TEMP/audit.sarif"
          jq --raw-output '.runs[].results | length | select(. > 5000)
            | "::warning::GitHub keeps only 5000 of these \(.) results"' "$RUNNER_TEMP/audit.sarif"
      - if: ${{ !cancelled() && steps.sarif.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/audit.sarif
          category: audit-nightly
