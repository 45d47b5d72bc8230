import { describe, expect, it } from 'vitest';
import { refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { plan } from '../../../shared/plan.ts';
import { node, web } from '../../support/nodes.ts';
import { webhookConfiguration } from '../../support/webhook-server.ts';
import { core, deployment, manifestsOf, NOW, releasesOf, World } from '../../support/world.ts';

const settings = (data: object, name = 'settings') => core('ConfigMap', name, { data });

/** A cluster with one mutating webhook. `patchOf` gives its patch. */
function cluster(resource: string, patchOf: (object: any) => any[], ...others: any[]) {
  const world = new World();
  const configuration = webhookConfiguration('Mutating', 'vault', [resource], { clientConfig: { url: 'https://v' } });
  for (const each of [configuration, ...others]) world.objects.set(refKey(refOf(each)), each);
  const batches: any[][] = [];
  const askWebhooks = async (questions: readonly any[]) => {
    batches.push(questions.map(({ review }) => review));
    await new Promise((resolve) => setImmediate(resolve));
    return questions.map(({ review: { object } }) => ({ state: 'allowed', patch: object ? patchOf(object) : [] }));
  };
  function check(head: any[], base: any[], more = {}) {
    const options = { deployer: 'ssa', fieldManager: 'gitops', prune: true, forceConflicts: true, ...more };
    const releases = releasesOf({ options, manifests: manifestsOf(head), base: manifestsOf(base) });
    return plan({ now: NOW, ...releases }, Object.assign(world.source, { askWebhooks }) as any);
  }
  /** Puts in what the webhook did when the object was written. Nobody owns that. */
  const injected = (object: any, inject: (live: any) => unknown) =>
    inject(world.objects.get(refKey({ ...refOf(object), namespace: 'default' })));
  return { world, batches, check, injected };
}

describe("a person's edit beside a webhook's", () => {
  it('is lost where the base lacks the field, and the webhook rewrites the new value', async () => {
    const { world, check } = cluster('configmaps', ({ data }) =>
      data.level === 'info' ? [{ op: 'replace', path: '/data/level', value: 'INFO' }] : [],
    );
    world.apply(settings({ a: '1' })).patch(settings({}), { data: { level: 'debug' } }, 'kubectl-edit');
    const { objects } = await check([settings({ a: '1', level: 'info' })], [settings({ a: '1' })]);
    expect(objects[0]!.overwrites).toMatchObject([{ path: '.data.level', manager: 'kubectl-edit' }]);
  });

  describe('in a container that the change removes', () => {
    const withSide = deployment();
    withSide.spec.template.spec.containers.push({ name: 'side', image: 'side:1' });
    async function lostAfter(edit: object) {
      const { world, check } = cluster('deployments', ({ spec }) =>
        spec.template.spec.containers[1]?.image === 'side:1'
          ? [{ op: 'replace', path: '/spec/template/spec/containers/1/image', value: 'mirror/side:1' }]
          : [],
      );
      const containers = [{ name: 'side', image: 'mirror/side:1', ...edit }];
      world.apply(withSide).patch(withSide, { spec: { template: { spec: { containers } } } }, 'kubectl-set');
      return (await check([deployment()], [withSide])).objects[0]!.overwrites.map(({ manager }) => manager);
    }
    it('is lost', async () => expect(await lostAfter({ env: [{ name: 'FIX', value: '1' }] })).toEqual(['kubectl-set']));
    it("is none where it is only git's value, rewritten", async () => expect(await lostAfter({})).toEqual([]));
  });
});

describe('an injected value is not shown', () => {
  it('when its object is deleted', async () => {
    const { world, check, injected } = cluster('configmaps', ({ data }) =>
      data.password ? [] : [{ op: 'add', path: '/data/password', value: 'MARKER-2' }],
    );
    world.apply(settings({ a: 'plain' }));
    injected(settings({}), (live) => (live.data = { ...live.data, password: 'MARKER-1' }));
    const { objects } = await check([], [settings({ a: 'plain' })]);
    expect(objects[0]!.changes.map(({ from }) => from)).toEqual(['plain', '(hidden)']);
  });

  it('when its container is removed', async () => {
    const [base, env] = [deployment(), [{ name: 'PASSWORD', value: 'MARKER-1' }]];
    base.spec.template.spec.containers.push({ name: 'side', image: 'side:1' });
    const { world, check, injected } = cluster('deployments', ({ spec }) =>
      spec.template.spec.containers.length > 1 && !spec.template.spec.containers[1].env
        ? [{ op: 'add', path: '/spec/template/spec/containers/1/env', value: env }]
        : [],
    );
    world.apply(base);
    injected(base, (live) => (live.spec.template.spec.containers[1].env = env));
    const { objects } = await check([deployment()], [base]);
    expect(objects[0]!.changes).toMatchObject([{ from: { env: [{ name: 'PASSWORD', value: '(hidden)' }] } }]);
  });

  it('when it keeps a Pod from every Node', async () => {
    const patch = [{ op: 'add', path: '/spec/nodeSelector', value: { pool: 'MARKER-1' } }];
    const { objects } = await cluster('pods', () => patch, node('a')).check([web()], []);
    expect(objects[0]!.warnings).toMatchObject([{ message: expect.stringContaining('labelled pool=(hidden)') }]);
  });
});

describe('questions', () => {
  const many = (count: number, image: string) =>
    Array.from({ length: count }, (_, index) => deployment({ image, metadata: { name: `web-${index}` } }));

  it('about Pods go out once, side by side, and not all at once', async () => {
    const { world, check, batches } = cluster('pods', () => []);
    for (const each of many(40, 'web:1')) world.apply(each);
    await check(many(40, 'web:2'), many(40, 'web:1'));
    const asked = batches.flat().map(({ object }) => object.spec.containers[0].image);
    expect(asked).toEqual([...Array(40).fill('web:2'), ...Array(40).fill('web:1')]);
    expect(Math.max(...batches.map(({ length }) => length))).toBe(32);
  });

  it('about a deletion are only about that, where the server alone has added to the object', async () => {
    const { world, check, batches, injected } = cluster('services', () => []);
    const service = core('Service', 'web', { spec: { clusterIP: 'None', ports: [{ port: 80 }] } });
    world.apply(service);
    const allocated = { clusterIPs: ['None'], ipFamilies: ['IPv4'], ipFamilyPolicy: 'RequireDualStack' };
    injected(service, (live) => Object.assign(live.spec, allocated));
    await check([], [service]);
    expect(batches.flat().map(({ operation }) => operation)).toEqual(['DELETE']);
  });

  it('go out once where Flux dry-runs a stage', async () => {
    const { check, batches } = cluster('configmaps', () => []);
    const service = core('Service', 'web', { spec: { ports: [{ port: 80 }] } });
    const head = [service, ...['a', 'b', 'c'].map((name) => settings({ a: '1' }, name)), ...many(3, 'web:1')];
    await check(head, [], { deployer: 'flux', fieldManager: undefined, namespace: 'default' });
    expect(batches.map((batch) => batch.map(({ name }) => name))).toEqual([['a', 'b', 'c']]);
  });
});
