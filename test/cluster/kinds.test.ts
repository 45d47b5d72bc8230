import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Answer, type Attempt, askEngine, askServer, attempt, content, faultyFields } from '../kinds/answers.ts';
import { CASES } from '../kinds/cases.ts';
import { play } from '../kinds/play.ts';
import { SAMPLES, type Sample } from '../kinds/samples.ts';
import { variantsOf } from '../kinds/variants.ts';
import { collectionPath } from '../agreement/exchange.ts';
import { KubeApiServer } from '../support/kube-apiserver.ts';

/** One variant in this many is tried. */
const STRIDE = Number(process.env.FIELDGATE_VARIANT_STRIDE ?? 7);

const NOT_COMPARED = [
  // The engine compiles no CEL.
  /[eE]xpression = "[^"]/,
  // A dry run on the server does not check the range of node ports, as a real write does.
  /\.nodePort = (-1|100000)/,
];

let kube: KubeApiServer;
beforeAll(async () => {
  kube = await KubeApiServer.start();
});
afterAll(() => kube?.stop());

describe('the real server gives the answer of each case', () => {
  it.each(CASES.map((each, index) => [each.of, each.title, each, index] as const))(
    '%s %s',
    async (_of, _title, each, index) => {
      await play(each, `case-${index}`, (type, request) => askServer(kube, type, request, false));
    },
  );
});

async function compare(sample: Sample, path: string | undefined, request: Attempt, change: string): Promise<void> {
  const { type } = sample;
  const read = async () => (path ? (await kube.request('GET', path)).body : undefined);
  const live = await read();
  // A few invalid objects crash the server's handler, which then hangs up.
  const real = await askServer(kube, type, request).catch((): Answer => ({ code: 500, body: {} }));
  // One of the server's own controllers wrote meanwhile, so it is not known which object the server judged.
  if ((await read())?.metadata.resourceVersion !== live?.metadata.resourceVersion)
    return compare(sample, path, request, change);
  const ours = askEngine(type, live, request, real.body.metadata);
  const label = `${request.verb} with ${change}: ${real.body.message ?? ours.body.message}`;
  expect.soft(ours.code >= 300, label).toBe(real.code >= 300);
  if (real.code < 300 && ours.code < 300) expect.soft(content(ours), label).toEqual(content(real));
  // Of several faults, the two need not list the same ones.
  if (real.code === 422 && ours.code === 422) {
    expect
      .soft(
        faultyFields(ours).filter((field) => faultyFields(real).includes(field)),
        label,
      )
      .not.toEqual([]);
  }
}

describe('the engine agrees with the real server on the variants of', () => {
  it.each(SAMPLES.map((each, index) => [each.id, each, index] as const))('%s', async (_id, each, index) => {
    const { type, manifest } = each;
    const namespace = `sample-${index}`;
    await kube.request('POST', '/api/v1/namespaces', { body: { metadata: { name: namespace } } });
    const variants = variantsOf(manifest).filter(
      ({ change }, at) => at % STRIDE === 0 && !NOT_COMPARED.some((rule) => rule.test(change)),
    );
    for (const { change, manifest: body } of variants)
      await compare(each, undefined, attempt(type, 'create', body, namespace), change);

    const first = attempt(type, 'apply', manifest, namespace);
    expect((await askServer(kube, type, first, false)).code).toBe(201);
    const path = `${collectionPath(type, first.namespace)}/${first.name}`;
    for (const { change, manifest: body } of variants.filter(
      (variant) => variant.manifest.metadata.name === first.name,
    )) {
      await compare(each, path, attempt(type, 'apply', body, namespace), change);
    }
  });
});
