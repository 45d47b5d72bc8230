#!/usr/bin/env bash
# Tags HEAD plus the Action's bundle as the version in package.json, and prints the tag. No branch moves.
set -euo pipefail
cd "$(dirname "$0")/.."

tag=v$(node --print 'require("./package.json").version')
node scripts/build.mjs --clean >&2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GIT_INDEX_FILE=$scratch/index
git read-tree HEAD
git add --force dist/action*.js
commit=$(git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
  commit-tree -p HEAD -m "Add the Action's bundle for $tag" "$(git write-tree)")
git tag "$tag" "$commit"
echo "$tag"
