# Copy to .github/workflows/audit.yml, and set the repository variable UNFENCE_SOURCE to where pip finds
# unfence: git+URL, or the URL of a wheel. The model and the baseline come from [tool.unfence.audit].
name: audit
on: pull_request

permissions:
  contents: read
  security-events: write

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # --diff needs the commit where the branch began.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "unfence[openai] @ $SOURCE"
        env:
          SOURCE: ${{ vars.UNFENCE_SOURCE }}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/unfence/audit
          key: unfence-audit-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: unfence-audit-
      - id: audit
        continue-on-error: true # So that the findings are uploaded, and the cache is saved.
        run: >-
          unfence audit . --diff "origin/$GITHUB_BASE_REF" --allow-empty --jobs 4 --no-log
          --format sarif --uploadable > "$RUNNER_TEMP/audit.sarif"
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/audit.sarif
    outputs:
      outcome: ${{ steps.audit.outcome }}

  # A job of its own, since the cache is saved only after a job that passed.
  verdict:
    needs: audit
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: test "$OUTCOME" = success
        env:
          OUTCOME: ${{ needs.audit.outputs.outcome }}
