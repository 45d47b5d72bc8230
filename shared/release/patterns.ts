import type { ObjectRef } from '../apiserver/meta/object-ref.ts';
import type { FieldSet } from '../apiserver/fields/field-set.ts';
import { formatStep, type Path } from '../apiserver/fields/path.ts';
import { matchesWildcard } from '../value/text/wildcard.ts';
import type { ObjectPattern, PathPattern } from './options.ts';

const OBJECT_PARTS = ['group', 'kind', 'namespace', 'name'] as const;

export function matchesObject(pattern: ObjectPattern, ref: ObjectRef): boolean {
  return OBJECT_PARTS.every((part) => matchesWildcard(pattern[part] ?? '*', ref[part]));
}

/** Whether a pattern names this path or one above it. Keys may hold dots, so it is matched step by step. */
export function matchesPath(patterns: readonly PathPattern[], path: Path): boolean {
  return patterns.some((written) => {
    const pattern = unquote(written.startsWith('.') ? written : `.${written}`);
    let positions = [0];
    for (const step of path) {
      positions = advance(pattern, positions, unquote(formatStep(step))).filter((at) => pattern[at] !== '*');
      if (positions.includes(pattern.length)) return true;
    }
    return false;
  });
}

function unquote(text: string): string {
  return text.replaceAll('"', '');
}

/** The positions in the pattern that `text` can lead to. Following all at once needs no backtracking. */
function advance(pattern: string, from: readonly number[], text: string): number[] {
  const pastStars = (at: number): number[] => (pattern[at] === '*' ? [at, ...pastStars(at + 1)] : [at]);
  let positions = from.flatMap(pastStars);
  for (let index = 0; index < text.length && positions.length > 0; index += 1) {
    const next = positions.flatMap((at) => (pattern[at] === '*' ? at : pattern[at] === text[index] ? at + 1 : []));
    positions = [...new Set(next.flatMap(pastStars))];
  }
  return positions;
}

/** Whether the path is one of `roots`, or lies below one. */
export function isWithin(roots: FieldSet, path: Path): boolean {
  let node = roots;
  for (const step of path) if (!node.member) node = node.child(step);
  return node.member;
}
