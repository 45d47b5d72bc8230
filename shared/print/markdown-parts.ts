import { byteLength } from '../value/text/byte-length.ts';
import { counted, listed } from '../value/text/wording.ts';
import { CUT, type Diff, type DiffLine } from './diff-line.ts';
import type { Block, Detail, Fitted, Part } from './fitting.ts';
import type { Group } from './grouping.ts';
import { code, link } from './markdown-text.ts';
import { printable } from './printable.ts';

export const MOST_CLUSTERS = 30;

export function folded(summary: string, parts: readonly Part[], isOpen = false): Block {
  return { open: `\n<details${isOpen ? ' open' : ''}><summary>${summary}</summary>\n`, parts, close: '\n</details>\n' };
}

export function countObjects(groups: readonly Group[]): string {
  return counted(
    groups.reduce((sum, { members }) => sum + members.length, 0),
    'object',
  );
}

/** An object's name and clusters. With `isLinked`, they lead to its pages. */
export function heading({ name, members }: Group, isLinked = true): string {
  const pages = new Map(
    members.flatMap(({ cluster, url }) => (cluster ? [[cluster, isLinked ? url : undefined] as const] : [])),
  );
  const clusters = [...pages].map(([cluster, url]) => link(code(cluster), pages.size > 1 ? url : undefined));
  const object = `**${link(code(name), pages.size > 1 || !isLinked ? undefined : members[0].url)}**`;
  return clusters.length > 0 ? `${object} in ${listed(clusters, MOST_CLUSTERS)}` : object;
}

const lineOf = ({ sign, text }: DiffLine): string => `${printable(`${sign} ${text}`)}\n`;
/** No line can close the fence: each starts with a sign or a key, or is indented by four spaces. */
const [OPEN, CLOSE] = ['\n```diff\n', '```\n'];
const FRAME_BYTES = byteLength(OPEN + lineOf(CUT) + CLOSE);

/** A diff in a fence. It is made only as far as there is room, and goes on from there if it is given more. */
export function diffDetail(diff: () => Diff): Detail {
  let lines: Iterator<DiffLine> | undefined;
  let [body, bytes] = ['', FRAME_BYTES];
  let waiting: string | undefined;
  const write = (room: number): Fitted => {
    while (bytes < room) {
      if (waiting === undefined) {
        const next = (lines ??= diff()[Symbol.iterator]()).next();
        if (next.done) return { text: body && OPEN + body + CLOSE, cut: false };
        waiting = lineOf(next.value);
      }
      const total = bytes + byteLength(waiting);
      if (total >= room) break;
      [body, bytes, waiting] = [body + waiting, total, undefined];
    }
    return { text: body && OPEN + body + lineOf(CUT) + CLOSE, cut: true };
  };
  return { kind: 'diff', write };
}
