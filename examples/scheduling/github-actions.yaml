# For a repository that holds config.yaml, the Snakefile, profiles/, the exports and a
# requirements.txt that names runfit. Save it as .github/workflows/runfit.yaml.
name: runfit
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
concurrency: runfit
permissions:
  contents: read
jobs:
  rerun:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -r requirements.txt
      - uses: actions/cache/restore@v4
        with:
          path: |
            results
            .snakemake
          key: runfit-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: runfit-
      - run: runfit rerun
      # After a failure too: the other data sets have still been published.
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: |
            results
            .snakemake
          key: runfit-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: results/history/latest/
