import { beforeAll, expect, it } from 'vitest';
import { policy, quota, RULES, saying, worldOf } from '../../support/admission.ts';
import { Api, CONFIG_MAPS, core, DEFINITIONS, WIDGETS, widget, widgetDefinition } from '../../support/api.ts';
import { WHOLE } from '../../support/mirrored.ts';
import { useProbedWorker } from '../../support/probe.ts';

const { worker, probe } = useProbedWorker();
const mirror = new Api(worker).in('prod');
const guard = policy('p', ['configmaps'], { validations: [{ expression: "object.metadata.name != 'bad'" }] });
const named = (name: string) => core('ConfigMap', 'default', name);
beforeAll(() =>
  worker.sync('prod', [...worldOf(quota({ configmaps: '0' }, { configmaps: '0' }), ...guard).objects.values()], WHOLE),
);

it("answers a mirror's dry run with admission's status and message", async () => {
  const tried = async (name: string) => (await mirror.send('POST', `${CONFIG_MAPS}?dryRun=All`, named(name))).body;
  expect(await tried('bad')).toMatchObject({ code: 422, message: saying("'p' with binding 'p' denied request") });
  expect(await tried('good')).toMatchObject({ code: 403, message: saying('exceeded quota: budget') });
});

it('makes one call for a dry run, and still follows each change of a policy and each scope', async () => {
  const api = new Api(worker).in('guarded');
  const [rule, binding] = [...worldOf(...guard).objects.values()].filter(({ kind }) => kind.includes('Policy'));
  const sync = (items: object[], more = {}) => worker.sync('guarded', items, { ...WHOLE, ...more });
  const tried = async (as = api) => {
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    const path = `${CONFIG_MAPS}/bad?dryRun=All&fieldManager=ci&force=true`;
    return (await as.send('PATCH', path, { ...named('bad'), data: { a: 'new' } }, headers)).status;
  };
  await sync([...worldOf(named('bad')).objects.values()]);
  expect(await tried()).toBe(200);
  expect(await probe.calls(tried)).toEqual({ 'CATALOG.read': 1 });

  await sync([rule, binding]);
  expect(await tried()).toBe(422);
  expect(await probe.calls(tried)).toEqual({ 'CATALOG.read': 1 });
  expect(await tried(await api.granted({ abilities: ['read'], exclude: ['ValidatingAdmissionPolicy:*'] }))).toBe(200);

  const { name, uid } = binding.metadata;
  await sync([], {
    deleted: [{ group: 'admissionregistration.k8s.io', kind: binding.kind, namespace: '', name, uid }],
  });
  expect(await tried()).toBe(200);
});

it("tells nothing of a deciding object that the token's scope hides", async () => {
  const narrow = await mirror.granted({ abilities: ['read'], exclude: ['ResourceQuota:default/bud*'] });
  const { body: report } = await narrow.send('POST', '/plan', [named('good')]);
  expect(report).toMatchObject({ objects: [{ outcome: 'create' }], unchecked: [{ code: 'admission-hidden' }] });
  expect(JSON.stringify(report)).not.toContain('budget');
});

it("holds a standalone cluster to a CRD's rules, and to no policy", async () => {
  const api = new Api(worker).in();
  await api.ok('POST', '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies', guard[0]);
  await api.ok('POST', '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings', guard[1]);
  await api.ok('POST', CONFIG_MAPS, named('bad'));
  const spec = { type: 'integer', [RULES]: [{ rule: 'self < 3' }] };
  await api.ok('POST', DEFINITIONS, widgetDefinition({ type: 'object', properties: { spec } }));
  await api.ok('POST', WIDGETS, widget('w', { spec: 2 }));
  const patched = await api.send(
    'PATCH',
    `${WIDGETS}/w`,
    { spec: 3 },
    { 'content-type': 'application/merge-patch+json' },
  );
  expect(patched.body).toMatchObject({ code: 422, message: saying('failed rule: self < 3') });
});
