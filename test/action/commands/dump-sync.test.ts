import { expect, it } from 'vitest';
import { Mirror } from '../../../action/cluster/client/mirror.ts';
import { syncDump } from '../../../action/commands/sync/dump-sync.ts';
import { Filter } from '../../../action/commands/sync/filter.ts';
import { timestamp } from '../../../shared/apiserver/meta/write-request.ts';
import { Api } from '../../support/api.ts';
import { largeDump } from '../../support/large-dump.ts';
import { liveMap, mapRef } from '../../support/mirrored.ts';
import { useProbedWorker } from '../../support/probe.ts';
import { newCluster } from '../../support/worker.ts';

const { worker, probe } = useProbedWorker();
const HOUR_MS = 3_600_000;

/** `a2 b3` is a dump with a at version 2 and b at version 3. */
const objectsOf = (text: string) =>
  text.split(' ').map((each) => liveMap(each[0]!, { a: each }, { version: Number(each.slice(1)) }));

/** Syncs the dumps, the last one `laterMs` after the others, and tells what the mirror then says of a, b and c. */
async function after(dumps: string[], { laterMs = 60_000, isFileNew = false, isBare = false }) {
  const name = newCluster();
  for (const [index, text] of dumps.entries()) {
    const isLast = index === dumps.length - 1;
    const now = Date.now() + (isLast ? laterMs : 0);
    await probe.setClockAhead(isLast ? laterMs : 0);
    const objects = objectsOf(text);
    const times = { takenAt: timestamp(isLast && isFileNew ? now : Date.now() - 10_000), now: timestamp(now) };
    const dump = largeDump(objects, { complete: false, isBare: isLast && isBare, ...times });
    await syncDump(dump, new Mirror(worker.client(name)), new Filter({}));
  }
  const { lookups } = await new Api(worker)
    .in(name)
    .ok('POST', '/read', { objects: ['a', 'b', 'c'].map((each) => mapRef(each)) });
  return lookups.map(({ state, object }: any) => object?.data.a ?? (state === 'absent' ? '-' : '?')).join(' ');
}

const STALE = { laterMs: 2 * HOUR_MS };

it.each([
  ['a newer dump replaces and removes', ['a1 b2', 'a3'], {}, 'a3 - -'],
  ['a newer dump renews a stale mirror', ['a1 b2', 'a3 b2'], STALE, 'a3 b2 -'],
  ['the same data in a new file renews it', ['a1 b2', 'a1 b2'], { ...STALE, isFileNew: true }, 'a1 b2 -'],
  ['the same file again does not', ['a1 b2', 'a1 b2'], STALE, '? ? ?'],
  ['an older dump does not, even in a new file', ['a3 b2', 'a1 b2'], { ...STALE, isFileNew: true }, '? ? ?'],
  ['nor does one that only lacks a later object', ['a1 b2', 'a1'], { ...STALE, isFileNew: true }, '? ? ?'],
  ['an older dump does not remove a later object', ['a1 b2', 'a1'], {}, 'a1 b2 -'],
  ['or bring back one that was removed', ['a3 b2', 'a3', 'a3 b2'], {}, 'a3 - -'],
  ['or one that the mirror never saw', ['a3 b5', 'a3 c2'], {}, 'a3 b5 -'],
  ['what a new file lacks without proof is unknown', ['a1 b2', 'a1'], { isFileNew: true }, 'a1 ? -'],
  ['and so is what it brings back', ['a3 b2', 'a3', 'a3 b2'], { isFileNew: true }, 'a3 ? -'],
  ['a bare object removes no other', ['a1 b2', 'a3'], { isBare: true }, 'a3 b2 -'],
  ['and renews no other', ['a1 b2', 'a3'], { ...STALE, isBare: true }, 'a3 ? ?'],
  ['but renews itself', ['a1 b2', 'a1'], { ...STALE, isBare: true, isFileNew: true }, 'a1 ? ?'],
  ['an old bare object does not come back', ['a3 b5', 'c2'], { isBare: true }, 'a3 b5 -'],
])('%s', async (_, dumps, options, expected) => {
  expect(await after(dumps, options)).toBe(expected);
});
