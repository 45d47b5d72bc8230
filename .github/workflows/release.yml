# Tags the chosen commit's version, with the Action's bundle in one more commit that no branch holds.
name: Release

on: workflow_dispatch

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm ci --ignore-scripts
      - run: npm pack --pack-destination "$RUNNER_TEMP"
      - name: Tag and publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag=$(scripts/tag-release.sh)
          git push origin "$tag"
          gh release create "$tag" "$RUNNER_TEMP"/fieldgate-*.tgz --verify-tag --generate-notes
