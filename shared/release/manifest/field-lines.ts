import { type ParsedStep, parseStep, type Path } from '../../apiserver/fields/path.ts';
import { keptIn } from '../../value/grouping.ts';
import { canonicalJson } from '../../value/json-text.ts';
import { getIn, type Json, memberAt } from '../../value/json.ts';
import type { Located } from '../../value/yaml/read.ts';

/** The line of the field at `path` below `root`, or of its nearest ancestor that the text has. */
export function lineOfField(located: Located, root: Json | undefined, path: Path): number | undefined {
  let line: number | undefined;
  let current = root;
  for (const step of path) {
    const member = memberOf(current, parseStep(step));
    const found = located.lineOf(current, member);
    if (found === undefined) break;
    line = found;
    current = memberAt(current, member);
  }
  return line;
}

function memberOf(container: Json | undefined, step: ParsedStep): string | number {
  if (step.type === 'field') return step.name;
  if (step.type === 'index') return step.index;
  const items = Array.isArray(container) ? container : [];
  if (step.type === 'value') return positionsIn(items, undefined).get(canonicalJson(step.value)) ?? -1;
  // Part of a key can be a default that the file leaves out, such as a port's protocol.
  const names = Object.keys(step.key);
  const positions = positionsIn(items, names);
  const spellings = names.length > 1 ? [names, ...names.map((left) => names.filter((name) => name !== left))] : [names];
  return spellings.map((given) => positions.get(keyText(step.key, given))).find((found) => found !== undefined) ?? -1;
}

function keyText(item: Json, names: readonly string[]): string {
  return canonicalJson(
    names.flatMap((name) => (getIn(item, name) === undefined ? [] : [name, getIn(item, name) ?? null])),
  );
}

/** Kept for each list, so that finding all of its items stays linear. */
const positionsByList = new WeakMap<readonly Json[], Map<string, Map<string, number>>>();

/** Where each key first stands. Without `names`, an item is its own key. */
function positionsIn(items: readonly Json[], names: readonly string[] | undefined): Map<string, number> {
  const keyOf = (item: Json): string => (names ? keyText(item, names) : canonicalJson(item));
  const byNames = keptIn(positionsByList, items, () => new Map<string, Map<string, number>>());
  return keptIn(byNames, String(names), () => new Map(items.map((item, at) => [keyOf(item), at] as const).reverse()));
}
