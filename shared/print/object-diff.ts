import { fieldName, fieldStep, parseStep, type Step } from '../apiserver/fields/path.ts';
import type { Change, ObjectReport, Outline } from '../release/report/report.ts';
import { equal } from '../value/json.ts';
import { briefYaml } from '../value/yaml/brief.ts';
import { asItem, capped, type Diff, type DiffLine, diffLine, indented, remarked } from './diff-line.ts';
import { headOf, valueDiff } from './value-diff.ts';

const WHOLE_SIGNS: Partial<Record<ObjectReport['outcome'], DiffLine['sign']>> = { create: '+', delete: '-' };

type Shows = (change: Change) => boolean;

/** An object's changes as a diff of its YAML. Without an outline, each change stands under its whole path. */
export function objectDiff(object: ObjectReport, shows: Shows = () => true, withContext = true): Diff {
  const { changes, outline, outcome } = object;
  const sign = WHOLE_SIGNS[outcome] ?? ' ';
  const hasChange = (node: Outline[string]): boolean =>
    typeof node === 'object' ? Object.values(node).some(hasChange) : typeof node === 'number' && isShown(node);
  const isShown = (index: number): boolean => changes[index] !== undefined && shows(changes[index]);

  function* branch(members: Outline): Diff {
    const nodes = Object.entries(members);
    const hasContext =
      withContext && sign === ' ' && nodes.some(([, node]) => typeof node === 'number' && isShown(node));
    for (const [step, node] of nodes) {
      if (typeof node === 'string' ? !hasContext : !hasChange(node)) continue;
      const key = fieldName(step);
      if (step === '.') yield* orderDiff(changes[node as number] as Change);
      else if (key === undefined) yield* asItem(item(step, node));
      else if (typeof node === 'object') yield* field(headOf(key), node);
      else yield* leaf(headOf(key), node);
    }
  }

  function* field(head: string, members: Outline): Diff {
    yield diffLine(sign, head);
    const isMap = Object.keys(members).some((step) => fieldName(step) !== undefined);
    yield* isMap ? indented(branch(members)) : branch(members);
  }

  function* item(step: Step, node: Outline[string]): Diff {
    if (typeof node !== 'object') return yield* leaf('', node);
    const parsed = parseStep(step);
    for (const [name, value] of Object.entries(parsed.type === 'key' ? parsed.key : {})) {
      if (!Object.hasOwn(node, fieldStep(name))) yield diffLine(' ', `${headOf(name)} ${briefYaml(value) ?? '…'}`);
    }
    yield* branch(node);
  }

  function leaf(head: string, node: string | number): Diff {
    if (typeof node === 'number') return changeDiff(head, changes[node] as Change);
    return [diffLine(' ', head ? `${head} ${node}` : node)];
  }

  function* flat(): Diff {
    for (const change of changes.filter(shows)) yield* changeDiff(headOf(change.path), change);
  }
  return capped(outline ? branch(outline) : flat());
}

export function changeDiff(head: string, change: Change): Diff {
  const { type, from, to } = change;
  if (!equal(from, to)) return remarked(valueDiff(head, from, to), remarkOn(change));
  // The values are hidden.
  const sides = [...valueDiff(head, from, undefined), ...valueDiff(head, undefined, to)];
  return remarked(sides.length > 0 ? sides : [diffLine(type === 'add' ? '+' : '-', head)], remarkOn(change));
}

export function remarkOn({ type, origin }: Change): string {
  const remarks = [type === 'reset' && 'back to the default', origin === 'revert' && 'undoes a live edit'];
  return remarks.filter(Boolean).join(', ');
}

/** A list whose items change, and change places too. */
function orderDiff({ from, to }: Change): Diff {
  return [
    diffLine('-', `# order: ${(from as string[]).join(' ')}`),
    diffLine('+', `# order: ${(to as string[]).join(' ')}`),
  ];
}
