import type { Acceptance } from '../release/report/gate.ts';
import type { Stop, Verdict } from '../release/report/verdict.ts';
import { acceptancesOf, openIds } from './acceptance.ts';
import { code, prose } from './markdown-text.ts';

export const ACCEPT_COMMAND = '/fieldgate accept';
const MOST_SOURCES = 10;
const MOST_ACCEPTANCES = 5;

/** What follows a finding: who accepted it, or the comment that would. */
export function stopLines(stops: readonly Stop[]): string[] {
  const ids = openIds(stops);
  const verb = stops.some(({ source }) => source) ? 'trust the source' : 'accept';
  const accepted = acceptancesOf(stops).slice(0, MOST_ACCEPTANCES).map(acceptedBy);
  return ids.length > 0 ? [...accepted, `**To ${verb}:** ${commandFor(ids)}`] : accepted;
}

export function acceptedBy({ id, by, reason }: Acceptance): string {
  return `**Accepted**${by ? ` by ${code(by)}` : ''}: ${reason ? prose(reason) : code(id)}`;
}

/** One line for all that blocks. A lone finding has its own, unless that may have been cut. */
export function wayThrough({ blocking, idOfAll }: Verdict, isCut = false): string[] {
  const sources = openIds(blocking.filter(({ source }) => source));
  const others = openIds(blocking.filter(({ source }) => !source));
  if (sources.length + others.length < (isCut ? 1 : 2)) return [];
  const ids = [...sources.slice(0, MOST_SOURCES), ...(others.length > 1 ? [idOfAll] : others)];
  return [`To accept all that blocks, someone with write permission comments ${commandFor(ids)}`];
}

/** Ids are Fieldgate's own text, so the line is never shortened. */
export function commandFor(ids: readonly string[]): string {
  return `\`${ACCEPT_COMMAND} ${ids.join(' ')} reason\``;
}
