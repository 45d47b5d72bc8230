import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { BuiltInKinds } from '../../shared/apiserver/kinds/built-in.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import { describeServer, prepareCluster, releaseAllocations } from '../agreement/cluster.ts';
import { disagreement, exchange } from '../agreement/exchange.ts';
import { type Move, moves, requestFor, typeFor } from '../agreement/moves.ts';
import { DEFINITIONS, SUBJECTS, type Subject } from '../agreement/subjects.ts';
import { KubeApiServer } from '../support/kube-apiserver.ts';

const WRITES = Number(process.env.FIELDGATE_WRITES ?? 1600);
const SEED = Number(process.env.FIELDGATE_SEED ?? 1);

let kube: KubeApiServer;
let registry: Registry;
let objects = 0;
const statuses = new Map<number, number>();

beforeAll(async () => {
  kube = await KubeApiServer.start();
  await prepareCluster(kube, DEFINITIONS);
  const apiVersions = SUBJECTS.flatMap(({ apiVersion, older }) => [apiVersion, older?.apiVersion ?? apiVersion]);
  registry = new Registry(DEFINITIONS, new BuiltInKinds(await describeServer(kube, apiVersions)));
});

afterAll(async () => {
  await kube?.stop();
  const counts = [...statuses].sort(([a], [b]) => a - b);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  process.stdout.write(
    `${total} writes, by status: ${counts.map(([status, count]) => `${status}: ${count}`).join(', ')}\n`,
  );
});

/** Makes the writes on a new object, and holds the engine against the server after each. */
async function play(subject: Subject, sequence: Move[], isRetry = false): Promise<void> {
  const name = `random-${++objects}`;
  let live: any;
  let found: string | undefined;
  let context = '';
  for (const move of sequence) {
    const type = typeFor(registry, subject, move);
    const real = await exchange(kube, type, requestFor(subject, move, name, live, type), live);
    statuses.set(real.status, (statuses.get(real.status) ?? 0) + 1);
    found = await disagreement(type, live, real);
    if (found) context = `${stringifyJson(real.request)}\non ${stringifyJson(live)}\n${real.refusal?.message ?? ''}`;
    live = real.stored ?? real.after;
    if (found) break;
  }
  await releaseAllocations(kube, live);
  // The server reads its clock several times in one write, and a second can end in between.
  if (found && !isRetry && /\/(time|creationTimestamp):/.test(found)) return play(subject, sequence, true);
  expect(found, context).toBeUndefined();
}

test.each(SUBJECTS)(
  'random writes to a $kind get the same answers from the engine and the server',
  { timeout: 600_000 + WRITES * 100 },
  async (subject) => {
    const sequences = fc.array(moves(subject), { minLength: 1, maxLength: 15, size: 'max' });
    const property = fc.asyncProperty(sequences, (sequence) => play(subject, sequence));
    // A sequence has eight writes on average.
    await fc.assert(property, { seed: SEED, numRuns: Math.ceil(WRITES / SUBJECTS.length / 8), unbiased: true });
  },
);
