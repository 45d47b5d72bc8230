import { CRD } from '../apiserver/meta/object-ref.ts';
import { describeRelease } from '../release/release.ts';
import type { Change } from '../release/report/report.ts';
import { listed } from '../value/text/wording.ts';
import { groupedBy } from '../value/grouping.ts';
import type { Block, Part } from './fitting.ts';
import type { Group } from './grouping.ts';
import { countObjects, diffDetail, folded, heading } from './markdown-parts.ts';
import { code } from './markdown-text.ts';
import { objectDiff } from './object-diff.ts';
import { type Repeat, repeatsIn } from './repeats.ts';

const MOST_RELEASES = 5;
/** With more objects than this, the names of a release's objects are worth more than their links. */
const MOST_LINKED = 50;
const MOST_UNFOLDED = 5;

interface Layout {
  /** The numbers of the repeats that each object has. */
  readonly numbers: ReadonlyMap<Group, readonly number[]>;
  readonly isOwn: (change: Change) => boolean;
  readonly count: number;
}

/** What repeats, then each release with the diffs of its objects. */
export function changesBlock(groups: readonly Group[]): Block {
  const repeats = repeatsIn(groups);
  const repeated = new Set(repeats.flatMap(({ changes }) => [...changes]));
  const numbers = new Map<Group, number[]>();
  for (const [index, repeat] of repeats.entries())
    for (const group of repeat.groups) numbers.set(group, [...(numbers.get(group) ?? []), index + 1]);
  const layout = { numbers, isOwn: (change: Change) => !repeated.has(change), count: groups.length };
  const releases = [...groupedBy(groups, releaseOf)].map(([name, members]) => releaseBlock(name, members, layout));
  return { open: '\n#### Changes\n', parts: [...repeats.map(repeatBlock), ...releases] };
}

/** As Markdown. Each cluster may have its own release of an object. */
export function releaseOf({ members }: Group): string {
  const names = new Set(members.flatMap(({ release }) => (release ? code(describeRelease(release)) : [])));
  return listed([...names], MOST_RELEASES);
}

function repeatBlock({ groups, changes }: Repeat, index: number): Block {
  const diff = diffDetail(() => objectDiff((groups[0] as Group).members[0], (change) => changes.has(change), false));
  return { parts: [`\n**Shared change ${index + 1}**, on ${countObjects(groups)}\n`, diff] };
}

function releaseBlock(name: string, groups: readonly Group[], layout: Layout): Block {
  const { numbers, isOwn, count } = layout;
  const sharedBy = (group: Group): string => numbers.get(group)?.join(', ') ?? '';
  const hasOwn = (group: Group): boolean => !numbers.has(group) || group.members[0].changes.some(isOwn);
  // A CRD's diff is long, and seldom what a reviewer came for.
  const isSchema = ({ members }: Group): number => Number(members[0].kind === CRD.kind);
  const own = groups
    .filter(hasOwn)
    .sort((a, b) => isSchema(a) - isSchema(b))
    .flatMap((group): Part[] => {
      const [object] = group.members;
      const also = numbers.has(group) ? `, and shared change ${sharedBy(group)}` : '';
      const title = `\n${heading(group, count <= MOST_LINKED)}: ${object.outcome}${also}\n`;
      return object.changes.length > 0 ? [title, diffDetail(() => objectDiff(object, isOwn))] : [title];
    });
  const rest = groups.filter((group) => !hasOwn(group));
  const shared = [...groupedBy(rest, sharedBy)].map(
    ([which, alike]): Block => ({
      open: `\nOnly shared change ${which}:`,
      parts: alike.map((group, index) => `${index > 0 ? ',' : ''} ${code(group.name)}`),
      close: '\n',
    }),
  );
  const body = folded(`Changes to ${countObjects(groups)}`, [...own, ...shared], count <= MOST_UNFOLDED);
  // A fold costs more than the one line that it would hide.
  return {
    open: name && `\n##### ${name}\n`,
    parts: own.length === 0 && rest.length <= MOST_UNFOLDED ? shared : [body],
  };
}
