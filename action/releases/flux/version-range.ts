import maxSatisfying from 'semver/ranges/max-satisfying.js';

/** The tag that a source's `ref.semver` leads to. Unlike Helm, Flux also takes a tag that starts with `v`. */
export function newestTag(tags: readonly string[], range: string): string | undefined {
  // A registry's tags have `_` for `+`.
  const byVersion = new Map(tags.map((tag) => [tag.replace('_', '+'), tag]));
  // In Go, commas may part a range, and one that names a pre-release admits those of every version.
  const options = { includePrerelease: /\d-\w/.test(range) };
  return byVersion.get(maxSatisfying([...byVersion.keys()], range.replaceAll(',', ' '), options) ?? '');
}
