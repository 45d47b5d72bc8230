# Waits for a merge to be deployed, and tells its pull request whether that went as forecast.
# Give it the inputs of the check.
name: Fieldgate verify

# No concurrency group: it would drop the run of a merge that another follows.
on:
  push:
    # Add any other branch that is deployed.
    branches: ['main']

permissions:
  contents: read
  id-token: write
  pull-requests: write
  statuses: write

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: YOUR-ORG/fieldgate@v0.3.0
        with:
          mode: verify
          server: ${{ vars.FIELDGATE_SERVER }}
