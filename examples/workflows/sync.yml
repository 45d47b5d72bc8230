# Syncs from a runner that can reach the cluster. Set stale-after in .fieldgate.yaml well above this interval.
name: Fieldgate sync

on:
  schedule:
    - cron: '7,22,37,52 * * * *'
  workflow_dispatch:

permissions:
  id-token: write

concurrency: fieldgate-sync

jobs:
  sync:
    runs-on: self-hosted
    steps:
      - uses: YOUR-ORG/fieldgate@v0.3.0
        with:
          mode: sync
          server: ${{ vars.FIELDGATE_SERVER }}
          cluster: prod
          kubeconfig: /etc/fieldgate/read-only.kubeconfig
