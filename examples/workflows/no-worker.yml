# Needs no Worker: a runner that can reach the clusters reads them with read-only rights. Each job keeps its own comment.
name: Fieldgate

on:
  pull_request:
    # A new base is an edit. Skip no edit with "if": a skipped job counts as a pass.
    types: [opened, synchronize, reopened, edited]

permissions:
  contents: read
  pull-requests: write
  statuses: write

concurrency:
  group: fieldgate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        cluster: [staging, prod]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: YOUR-ORG/fieldgate@v0.3.0
        with:
          cluster: ${{ matrix.cluster }}
          kubeconfig: /etc/fieldgate/${{ matrix.cluster }}.kubeconfig
          paths: overlays/${{ matrix.cluster }}
