import { fieldStep, type Path, parseStep, type Step, valueStep } from '../../apiserver/fields/path.ts';
import type { Outline } from '../../release/report/report.ts';
import { groupedBy } from '../../value/grouping.ts';
import { equal, isObject, type Json, own } from '../../value/json.ts';
import { briefYaml } from '../../value/yaml/brief.ts';

/** How many unchanged fields are shown on each side of a change. */
export const CONTEXT = 2;
/** Finding a change's item takes a pass over its list. */
const MOST_SEARCHED = 200;

/** Arranges the paths of an object's changes as a tree, in the order of `manifest` and among a few of its other fields. */
export function outlineOf(paths: readonly Path[], manifest: Json | undefined): Outline {
  /** `changes` are positions in `paths`. */
  function branchOf(changes: readonly number[], depth: number, value: Json | undefined, item?: Step): Outline {
    const below = groupedBy(changes, (index) => paths[index]?.[depth] ?? '.');
    const endsHere = (inside: readonly number[] | undefined): boolean => paths[inside?.[0] ?? -1]?.length === depth + 1;
    const outline: Outline = {};
    const add = (step: Step, inside: readonly number[], member?: Json): void => {
      const isLeaf = step === '.' || (inside.length === 1 && endsHere(inside));
      outline[step] = isLeaf ? (inside[0] ?? 0) : branchOf(inside, depth + 1, member, step);
    };
    const keys = item?.startsWith('k:') ? keysOf(item) : [];
    const members = membersOf(value, below).filter(({ step }) => !keys.includes(step) || below.has(step));
    const changed = members.map(({ step }) => endsHere(below.get(step)));
    const hasContext = changed.includes(true);
    members.forEach(({ step, member }, at) => {
      const inside = below.get(step);
      if (inside) return add(step, inside, member);
      const text = hasContext && isNear(at, (other) => changed[other] === true) ? briefYaml(member) : undefined;
      if (text !== undefined) outline[step] = text;
    });
    below.forEach((inside, step) => Object.hasOwn(outline, step) || add(step, inside));
    return outline;
  }
  return branchOf([...paths.keys()], 0, manifest);
}

/** Whether a place is within the context of a change. */
export function isNear(at: number, isChange: (at: number) => boolean): boolean {
  for (let other = at - CONTEXT; other <= at + CONTEXT; other += 1) if (isChange(other)) return true;
  return false;
}

/** A list's items are known by the changed steps that they match, and otherwise by their positions. */
function membersOf(value: Json | undefined, changed: ReadonlyMap<Step, unknown>): { step: Step; member: Json }[] {
  if (isObject(value)) return Object.keys(value).map((key) => ({ step: fieldStep(key), member: value[key] ?? null }));
  if (!Array.isArray(value) || changed.size > MOST_SEARCHED) return [];
  const keyed = [...changed.keys()]
    .filter((step) => step.startsWith('k:'))
    .map((step) => ({ step, parsed: parseStep(step) }));
  return value.map((item, index) => {
    if (!isObject(item)) return { step: valueStep(item), member: item };
    // An item may leave out a key that has a default, such as a port's protocol.
    const found = keyed.find(
      ({ parsed }) =>
        parsed.type === 'key' && Object.entries(parsed.key).every(([name, key]) => equal(own(item, name) ?? key, key)),
    );
    return { step: found?.step ?? `i:${index}`, member: item };
  });
}

function keysOf(item: Step): Step[] {
  const parsed = parseStep(item);
  return parsed.type === 'key' ? Object.keys(parsed.key).map((name) => fieldStep(name)) : [];
}
