# To keep a pull request that adopts the drift, add the input "adopt: true", and allow "contents: write" and "pull-requests: write".
name: Fieldgate drift

on:
  schedule:
    # GitHub delays and drops the most runs on the hour.
    - cron: '23 * * * *'
  workflow_dispatch:

permissions:
  contents: read
  id-token: write
  issues: write

concurrency: fieldgate-drift

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: YOUR-ORG/fieldgate@v0.3.0
        with:
          mode: drift
          server: ${{ vars.FIELDGATE_SERVER }}
