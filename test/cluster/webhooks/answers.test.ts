import { describe, expect, it } from 'vitest';
import { certificateFor, webhookConfiguration } from '../../support/webhook-server.ts';
import { codesOf } from '../../support/world.ts';
import { settings, useWebhooks, workload } from './scene.ts';

const { scene } = useWebhooks();
const saying = (text: string) => expect.stringContaining(text);
const imageOf = ({ object }: any) => (object.spec.template ?? object).spec.containers[0].image;

it('asks only about what the change alters, and about its objects side by side', async () => {
  const { apply, register, forecast, calls } = await scene();
  const maps = (value: string, count: number) =>
    Array.from({ length: 12 }, (_, index) => settings({ a: index < count ? value : '1' }, { name: `m${index}` }));
  await apply(...maps('1', 0));
  let release: () => void;
  const allHere = new Promise<void>((resolve) => (release = resolve));
  await register('Validating', 'waits', ['configmaps'], () => (calls(true).length === 8 ? release() : allHere));
  const report = await forecast(maps('2', 8), maps('1', 0));
  expect([report.summary.update, report.summary.unchanged, report.unchecked, calls(true).length]).toEqual([
    8,
    4,
    [],
    8,
  ]);
});

it('judges an object in a Namespace that the change makes, and a deletion', async () => {
  const { namespace, apply, register, forecast } = await scene();
  await apply(settings({}));
  const name = await register('Validating', 'judge', ['configmaps'], ({ operation }) => `no ${operation}`);
  const fresh = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: `${namespace}-b`, labels: { scene: namespace } },
  };
  const { objects } = await forecast([fresh, settings({}, { namespace: `${namespace}-b` })], [settings({})]);
  expect(objects.map(({ outcome, reason }) => [outcome, reason])).toEqual([
    ['create', undefined],
    ['invalid', `admission webhook "${name}" denied the request: no CREATE`],
    ['invalid', saying('no DELETE')],
  ]);
});

describe('a field that a webhook rewrites', () => {
  async function mirrored() {
    const made = await scene();
    await made.register('Mutating', 'mirror', ['deployments'], (request) =>
      imageOf(request).startsWith('MARKER')
        ? undefined
        : [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: `MARKER/${imageOf(request)}` }],
    );
    await made.apply(workload('Deployment', 'web:1'));
    const setImage = (image: string) =>
      made.kube.kubectl(['set', 'image', 'deployment/web', `app=${image}`, '-n', made.namespace]);
    const bump = (to: string) =>
      made.forecast([workload('Deployment', to)], [workload('Deployment', 'web:1')], { forceConflicts: true });
    const drift = (asks?: boolean) => made.drift([workload('Deployment', 'web:1')], asks);
    return { setImage, bump, drift };
  }

  it('is no change and no drift', async () => {
    const { objects } = await (await mirrored()).bump('web:1');
    expect(objects).toMatchObject([{ outcome: 'unchanged', drift: [], warnings: [] }]);
  });

  it('is no drift in a drift run that asks, unless a person wrote another value', async () => {
    const { setImage, drift } = await mirrored();
    expect([(await drift(false)).summary.drift, (await drift()).summary.drift]).toEqual([1, 0]);
    await setImage('web:fix');
    const report = await drift();
    expect(report.objects).toMatchObject([{ drift: [{ manager: 'kubectl-set' }] }]);
    expect(JSON.stringify(report)).not.toContain('MARKER');
  });

  it("is no lost edit where a person wrote git's value, and shows its path but no value", async () => {
    const { setImage, bump } = await mirrored();
    await setImage('web:1');
    const report = await bump('web:2');
    expect(report.objects).toMatchObject([{ outcome: 'update', drift: [], overwrites: [] }]);
    expect(report.objects[0]!.warnings).toMatchObject([
      { code: 'webhook-changes', message: saying('containers[name="app"].image') },
    ]);
    expect(JSON.stringify(report)).not.toContain('MARKER');
  });

  it('is still lost where a person wrote another value', async () => {
    const { setImage, bump } = await mirrored();
    await setImage('web:fix');
    const report = await bump('web:2');
    expect(report.objects).toMatchObject([
      { overwrites: [{ manager: 'kubectl-set' }], drift: [{ manager: 'kubectl-set' }] },
    ]);
    expect(JSON.stringify(report)).not.toContain('MARKER');
  });
});

it.each([
  ['configmaps', settings({ password: 'vault:db' }), '/data/password', ({ object }: any) => object.data.password],
  ['pods', workload('Deployment'), '/spec/containers/0/image', imageOf],
])('hides an injected value that a refusal of %s quotes', async (resource, object, path, valueIn) => {
  const { register, forecast } = await scene();
  await register('Mutating', 'vault', [resource], () => [{ op: 'replace', path, value: 'MARKER-1' }]);
  await register('Validating', 'judge', [resource], (request) => `${valueIn(request)} is too weak`);
  const text = JSON.stringify(await forecast([object]));
  expect(text).toContain('(hidden) is too weak');
  expect(text).not.toContain('MARKER');
});

it("withholds a webhook's words on a Secret", async () => {
  const { register, forecast } = await scene();
  await register('Validating', 'judge', ['secrets'], ({ object }) => `not ${atob(object.data.key)}`);
  const report = await forecast([
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData: { key: 'MARKER' } },
  ]);
  expect(report.objects).toMatchObject([{ outcome: 'invalid', reason: saying('withheld') }]);
  expect(JSON.stringify(report)).not.toContain('MARKER');
});

it("passes a webhook's warning on", async () => {
  const { register, forecast } = await scene();
  await register('Validating', 'judge', ['configmaps'], () => ({ allowed: true, warnings: ['name an owner'] }));
  expect(await forecast([settings({})])).toMatchObject({
    unchecked: [],
    objects: [{ warnings: [{ message: saying('name an owner') }] }],
  });
});

describe('what gives no answer to go by is neither a yes nor a no', () => {
  const never = () => new Promise(() => {});
  const cases: [string, any, any?][] = [
    ['did not answer within 1 s', never, { timeoutSeconds: 1 }],
    ['the status 307', (_: any, reply: any) => void reply.writeHead(307, { location: '/elsewhere' }).end()],
    ['is no review', (_: any, reply: any) => void reply.end('{}')],
    ['to another request', () => ({ uid: 'other', allowed: false })],
    ['larger than', () => 'x'.repeat(2_000_000)],
    ['its patch does not fit', () => [{ op: 'remove', path: '/data/none' }]],
    [
      'whether it sees this request is not known',
      () => 'no',
      { matchConditions: [{ name: 'a', expression: 'request.options.kind != ""' }] },
    ],
  ];
  it.each(cases)('%s', async (reason, handler, more) => {
    const { hooks, register, forecast } = await scene();
    await register('Mutating', 'odd', ['configmaps'], handler, more);
    const { objects, unchecked } = await forecast([settings({ a: '1' })]);
    expect([objects[0]!.outcome, codesOf(objects[0]!)]).toEqual(['create', ['admission-webhook']]);
    expect(unchecked).toEqual([{ code: 'admission-webhook', message: saying(reason) }]);
    expect(hooks.calls.filter(({ name }) => name === 'elsewhere')).toEqual([]);
  });

  it('a certificate that caBundle does not vouch for', async () => {
    const { hooks, namespace, register, forecast, calls } = await scene();
    const clientConfig = { ...hooks.clientConfig(namespace), caBundle: (await certificateFor('localhost')).caBundle };
    await register('Validating', 'forged', ['configmaps'], undefined, { clientConfig });
    expect((await forecast([settings({})])).unchecked).toEqual([
      { code: 'admission-webhook', message: saying('certificate') },
    ]);
    expect(calls(true)).toEqual([]);
  });

  it('a webhook that the change itself adds', async () => {
    const { hooks, namespace, forecast, calls } = await scene();
    const added = webhookConfiguration('Validating', namespace, ['configmaps'], {
      clientConfig: hooks.clientConfig(namespace),
    });
    expect((await forecast([added, settings({})])).unchecked).toEqual([
      { code: 'admission-webhook', message: saying('this change adds it') },
    ]);
    expect(calls(true)).toEqual([]);
  });

  it('a refusal that a silent mutation could prevent', async () => {
    const { register, forecast } = await scene();
    await register('Mutating', 'slow', ['configmaps'], never, { timeoutSeconds: 1 });
    await register('Validating', 'judge', ['configmaps'], () => 'name an owner');
    expect((await forecast([settings({})])).objects).toMatchObject([
      { outcome: 'unknown', reason: saying('name an owner') },
    ]);
  });

  it('a silent webhook is given up, and not waited for with every object', async () => {
    const { register, forecast, calls } = await scene();
    await register('Validating', 'slow', ['configmaps'], never, { timeoutSeconds: 1 });
    const { objects } = await forecast(Array.from({ length: 100 }, (_, index) => settings({}, { name: `m${index}` })));
    expect(new Set(objects.flatMap((each) => codesOf(each).join()))).toEqual(new Set(['admission-webhook']));
    expect(calls(true).length).toBeLessThan(40);
  });
});
