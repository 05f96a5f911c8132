# The nightly audit on three machines. Use it in the place of nightly.yml.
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
  # For each shard.
  AUDIT_MAX_COST: 10

jobs:
  shard:
    runs-on: ubuntu-latest
    # Longer than --max-duration, so that there is time to hand the shard on.
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}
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
      - &checkout
        uses: actions/checkout@v6
        with:
          persist-credentials: false
          # With the history, an edited file costs only its change.
          fetch-depth: 0
      - &last-night
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/audit
          key: audit-nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: audit-nightly-

      - name: Audit
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SHARDS: ${{ strategy.job-total }}
        # GitHub signals only the shell of a cancelled step, so the audit must take its place.
        run: |
          exec audit-code --artifacts-dir "$RUNNER_TEMP/audit" --format text \
            --report "$RUNNER_TEMP/audit/audit-report.md" \
            --provider "$AUDIT_PROVIDER" --model "$AUDIT_MODEL" \
            --max-cost "$AUDIT_MAX_COST" --max-duration 4h \
            --shard "$SHARD/$SHARDS"

      - if: always()
        run: |
          mkdir "$RUNNER_TEMP/shards"
          mv "$RUNNER_TEMP/audit" "$RUNNER_TEMP/shards/$SHARD"
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: audit-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shards
          overwrite: true
          retention-days: 1

  merge:
    needs: shard
    # Also after a shard has failed: the merge keeps what it finished, and names what it did not.
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - *cached-tool
      - *build-tool
      - *checkout
      - *last-night
      - name: Drop last night's reports, so that an error cannot publish them again
        run: rm -f "$RUNNER_TEMP"/audit/audit-report.* "$RUNNER_TEMP/audit/audit-findings.json"
      - uses: actions/download-artifact@v7
        with:
          pattern: audit-shard-*
          path: ${{ runner.temp }}/shards
          merge-multiple: true

      - name: Merge
        if: ${{ !inputs.accept }}
        run: |
          exec audit-code merge "$RUNNER_TEMP"/shards/* --artifacts-dir "$RUNNER_TEMP/audit" --format text \
            --report "$RUNNER_TEMP/audit/audit-report.md" \
            --fail-on high --only-new
      - name: Merge and accept
        if: inputs.accept
        run: |
          exec audit-code merge "$RUNNER_TEMP"/shards/* --artifacts-dir "$RUNNER_TEMP/audit" --format text \
            --report "$RUNNER_TEMP/audit/audit-report.md"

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
