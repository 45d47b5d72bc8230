name: Fieldgate

# No path filter: a required check that does not run blocks the merge.
on:
  pull_request:
    # A new base is an edit. Skip no edit with "if": a skipped job counts as a pass.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read
  id-token: write
  pull-requests: write
  statuses: write

# An older run must not write its comment over a newer one's.
concurrency:
  group: fieldgate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: YOUR-ORG/fieldgate@v0.3.0
        with:
          server: ${{ vars.FIELDGATE_SERVER }}
