// No server newer than the engine can be had, so the engine is made older than the server: it gets only its oldest data.
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { BuiltInKinds, OLDEST } from '../../shared/apiserver/kinds/built-in.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { describeServer, prepareCluster } from '../agreement/cluster.ts';
import { collectionPath, disagreement, exchange } from '../agreement/exchange.ts';
import { moves, NAMESPACE, requestFor } from '../agreement/moves.ts';
import { NEWER_POD_PARTS, SUBJECTS } from '../agreement/subjects.ts';
import { askEngine, askServer, attempt, content } from '../kinds/answers.ts';
import { SAMPLES } from '../kinds/samples.ts';
import { KubeApiServer } from '../support/kube-apiserver.ts';

const SEQUENCES = Math.ceil(Number(process.env.FIELDGATE_WRITES ?? 300) / 10);

let kube: KubeApiServer;
let registry: Registry;

beforeAll(async () => {
  kube = await KubeApiServer.start();
  await prepareCluster(kube, []);
  const server = await describeServer(
    kube,
    SAMPLES.map(({ type }) => type.apiVersion),
  );
  registry = new Registry([], new BuiltInKinds(server, OLDEST));
});
afterAll(() => kube?.stop());

/** Only a live object shows that the server has stopped writing a null, which means the same as nothing. */
function creating(type: ResourceType): ResourceType {
  const persist = (object: any) =>
    JSON.parse(JSON.stringify(type.rules.persist(object), (_, value) => value ?? undefined));
  return { ...type, rules: { ...type.rules, persist } };
}

test('random writes with newer pod fields get the same objects, owners and conflicts', async () => {
  const spec = fc.record({ template: fc.record({ spec: fc.constantFrom(...NEWER_POD_PARTS) }) });
  const subject = { ...SUBJECTS.find(({ kind }) => kind === 'Deployment')!, parts: { spec } };
  const type = registry.byKind(subject.apiVersion, subject.kind)!;
  const sequences = fc.sample(fc.array(moves(subject), { minLength: 10, maxLength: 10 }), {
    seed: 1,
    numRuns: SEQUENCES,
  });
  const statuses = new Set<number>();
  for (const [index, sequence] of sequences.entries()) {
    let live: any;
    for (const move of sequence) {
      const real = await exchange(kube, type, requestFor(subject, move, `newer-${index}`, live, type), live);
      statuses.add(real.status);
      expect
        .soft(await disagreement(live ? type : creating(type), live, real), JSON.stringify(real.request))
        .toBeUndefined();
      live = real.after;
    }
  }
  expect([...statuses]).toEqual(expect.arrayContaining([200, 201, 409]));
});

test.each(SAMPLES)(
  '$id is not refused, and applying it again changes what it does on the server',
  async ({ id, manifest }) => {
    const type = registry.byKind(manifest.apiVersion, manifest.kind)!;
    const request = attempt(type, 'apply', manifest, NAMESPACE);
    const { code } = await askServer(kube, type, request, false);
    expect([code, askEngine(type, undefined, request).code], id).toEqual([201, 201]);
    let [live, real] = [undefined as any, undefined as any];
    // The server's own controllers write the status of a few kinds.
    while (!live || live.metadata.resourceVersion !== real.body.metadata.resourceVersion) {
      real = await askServer(kube, type, request);
      live = (await kube.request('GET', `${collectionPath(type, request.namespace)}/${request.name}`)).body;
    }
    expect(content(askEngine(type, live, request), manifest, live)).toEqual(content(real, manifest, live));
  },
);
