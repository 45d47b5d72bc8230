import satisfies from 'semver/functions/satisfies.js';
import maxSatisfying from 'semver/ranges/max-satisfying.js';

/** Go's other spellings of an operator. */
const OPERATORS: Readonly<Record<string, string>> = { '=>': '>=', '=<': '<=' };
const EXCLUSION = /!=\s*(\S+)/g;

/** The tag that a source's `ref.semver` leads to. Unlike Helm, Flux also takes a tag that starts with `v`. */
export function newestTag(tags: readonly string[], range: string): string | undefined {
  // A registry's tags have `_` for `+`.
  const byVersion = new Map(tags.map((tag) => [tag.replace('_', '+'), tag]));
  const fitting = [...byVersion.keys()].filter((version) => range.split('||').some((part) => fits(version, part)));
  return byVersion.get(maxSatisfying(fitting, '*', { includePrerelease: true }) ?? '');
}

/** In Go, commas may part a range, and one that names a pre-release admits those of every version. */
function fits(version: string, written: string): boolean {
  const options = { includePrerelease: /[\dxX*]-\w/.test(written) };
  const range = written
    .replaceAll(',', ' ')
    .replace(/=[<>]/g, (operator) => OPERATORS[operator] ?? operator)
    // npm takes a pre-release only after three numbers.
    .replace(/(?<![\w.-])(v?[\dxX*.]+)-[\w.-]+/g, (whole, core: string) =>
      /^v?\d+\.\d+\.\d+$/.test(core) ? whole : core,
    );
  const excluded = Array.from(range.matchAll(EXCLUSION), ([, each = '']) => each);
  return (
    satisfies(version, range.replace(EXCLUSION, ''), options) &&
    !excluded.some((each) => satisfies(version, each, options))
  );
}
