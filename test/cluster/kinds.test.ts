import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { BuiltInKinds, NEWEST } from '../../shared/apiserver/kinds/built-in.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { describeServer } from '../agreement/cluster.ts';
import { type Answer, type Attempt, askEngine, askServer, attempt, content, faultyFields } from '../kinds/answers.ts';
import { CASES } from '../kinds/cases.ts';
import { play } from '../kinds/play.ts';
import { SAMPLES } from '../kinds/samples.ts';
import { declaredPart, variantsOf } from '../kinds/variants.ts';
import { collectionPath } from '../agreement/exchange.ts';
import { KubeApiServer } from '../support/kube-apiserver.ts';

/** One variant in this many is tried. */
const STRIDE = Number(process.env.FIELDGATE_VARIANT_STRIDE ?? 7);

const NOT_COMPARED = [
  // The engine compiles no CEL.
  /[eE]xpression = "[^"]/,
  // A dry run on the server does not check the range of node ports, as a real write does.
  /\.nodePort = (-1|100000)/,
  // Both refuse it. The server alone takes an empty key for a renamed label, and so sees no change to an immutable field.
  / spec\.nodeAffinity.*\.key = (undefined|"")/,
  // Both refuse these. The server goes on to fault the parts of the schema that depend on the misspelt type.
  /kites.*(size|anyOf\[\d\])\.type = "[^"]/,
  // These crash the server's handler, which hangs up without an answer.
  /kites\S* spec\.versions\[0\]\.schema( = \{\}|\.openAPIV3Schema = undefined|.*preserve-unknown-fields = false)/,
  /^Job\/full spec\.completions = undefined/,
];

let kube: KubeApiServer;
let registry: Registry;
beforeAll(async () => {
  kube = await KubeApiServer.start();
  const apiVersions = SAMPLES.map(({ type }) => type.apiVersion);
  registry = new Registry([], new BuiltInKinds(await describeServer(kube, apiVersions)));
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

async function compare(type: ResourceType, path: string | undefined, request: Attempt, change: string): Promise<void> {
  const read = async () => (path ? (await kube.request('GET', path)).body : undefined);
  const live = await read();
  const real = await askServer(kube, type, request).catch((cause) => {
    throw new Error(`no answer to ${request.verb} with ${change}`, { cause });
  });
  // One of the server's own controllers wrote meanwhile, so it is not known which object the server judged.
  if ((await read())?.metadata.resourceVersion !== live?.metadata.resourceVersion)
    return compare(type, path, request, change);
  const ours = askEngine(type, live, request, real.body.metadata);
  const label = `${request.verb} with ${change}: ${real.body.message ?? ours.body.message}`;
  const view = (answer: Answer) =>
    answer.code < 300 ? content(answer, request.body, live) : faultyFields(answer).join(' ');
  expect.soft([ours.code, view(ours)], label).toEqual([real.code, view(real)]);
}

describe('the engine agrees with the real server on the variants of', () => {
  it.each(SAMPLES.map((each, index) => [each.id, each, index] as const))('%s', async (_id, each, index) => {
    const type = registry.byKind(each.type.apiVersion, each.type.kind);
    // An older server lacks some of the kinds and fields.
    if (!type) return;
    const manifest = declaredPart(each.manifest, type.schema);
    const namespace = `sample-${index}`;
    await kube.request('POST', '/api/v1/namespaces', { body: { metadata: { name: namespace } } });
    const variants = variantsOf(manifest).filter(
      ({ change }, at) => at % STRIDE === 0 && !NOT_COMPARED.some((rule) => rule.test(`${each.id} ${change}`)),
    );
    for (const { change, manifest: body } of variants)
      await compare(type, undefined, attempt(type, 'create', body, namespace), change);

    const first = attempt(type, 'apply', manifest, namespace);
    const { code } = await askServer(kube, type, first, false);
    if (code === 422 && registry.builtIn.minor < NEWEST) return;
    expect(code).toBe(201);
    const path = `${collectionPath(type, first.namespace)}/${first.name}`;
    for (const { change, manifest: body } of variants.filter(
      (variant) => variant.manifest.metadata.name === first.name,
    )) {
      await compare(type, path, attempt(type, 'apply', body, namespace), change);
    }
  });
});
