import { describe, expect, it } from 'vitest';
import { answer, enforcing, pod, policy, saying, worldOf } from '../../../support/admission.ts';
import { codesOf, core, deployment, widget, widgetDefinition, World } from '../../../support/world.ts';

const rule = { operations: ['UPDATE'], apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'] };

function worldWith(kind: string, fields: object, world = new World().apply(deployment())) {
  world.objects.set(kind, {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name: 'guard' },
    ...fields,
  });
  return world;
}
const hooked = (webhook: object) =>
  worldWith('MutatingWebhookConfiguration', { webhooks: [{ name: 'inject.example.com', rules: [rule], ...webhook }] });
const head = deployment({ replicas: 4 });

describe('a webhook', () => {
  it('warns of a webhook that sees the write, but not for an unchanged object', async () => {
    expect((await hooked({}).check(head)).warnings).toMatchObject([
      { code: 'admission-webhook', message: expect.stringContaining('inject.example.com') },
    ]);
    expect((await hooked({}).check(deployment())).warnings).toEqual([]);
  });

  it.each([
    [{ rules: [{ ...rule, operations: ['CREATE'] }] }, false],
    [{ rules: [{ ...rule, resources: ['deployments/scale'] }] }, false],
    [{ rules: [{ ...rule, scope: 'Cluster' }] }, false],
    [{ rules: [{ ...rule, apiGroups: ['*'], resources: ['*'] }] }, true],
    [{ rules: [] }, false],
    [{ matchConditions: [{ name: 'a', expression: 'object.spec.replicas > oldObject.spec.replicas' }] }, true],
    [{ matchConditions: [{ name: 'a', expression: 'object.spec.replicas > 9' }] }, false],
    [{ matchConditions: [{ name: 'a', expression: 'request.userInfo.username == "ada"' }] }, true],
    [{ objectSelector: { matchLabels: { inject: 'yes' } } }, false],
    [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'default' } } }, true],
    [{ namespaceSelector: { matchExpressions: [{ key: 'mesh', operator: 'Exists' }] } }, false],
  ])('matches %j: %s', async (webhook, matches) => {
    expect(codesOf(await hooked(webhook).check(head))).toEqual(matches ? ['admission-webhook'] : []);
  });

  it('warns of a webhook that sees a prune', async () => {
    const report = await hooked({ rules: [{ ...rule, operations: ['DELETE'] }] }).check([], deployment(), {
      prune: true,
    });
    expect(codesOf(report)).toEqual(['admission-webhook']);
  });
});

describe('a refusal that a mutation could prevent', () => {
  const rules = [{ operations: ['*'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps', 'pods'] }];
  const guarded = () => worldOf(...policy('team', ['configmaps'], { validations: [{ expression: 'false' }] }));
  const webhooks = [{ name: 'label.example.com', rules }];
  const settings = core('ConfigMap', 'settings');

  it('is unknown behind a mutating webhook', async () => {
    expect(await worldWith('MutatingWebhookConfiguration', { webhooks }, guarded()).check(settings)).toMatchObject({
      outcome: 'unknown',
      reason: expect.stringMatching(/unless label.example.com changes it first.*denied request/),
    });
  });

  it('is unknown behind a mutating policy, once that is bound', async () => {
    const world = worldWith(
      'MutatingAdmissionPolicy',
      { spec: { matchConstraints: { resourceRules: rules } } },
      guarded(),
    );
    expect((await world.check(settings)).outcome).toBe('invalid');
    worldWith('MutatingAdmissionPolicyBinding', { spec: { policyName: 'guard' } }, world);
    expect((await world.check(settings)).outcome).toBe('unknown');
  });

  it.each([
    ['ValidatingWebhookConfiguration', webhooks],
    ['MutatingWebhookConfiguration', [{ name: 'other.example.com', rules: [rule] }]],
  ])('stands behind a %s that cannot change the object', async (kind, webhooks) => {
    expect((await worldWith(kind, { webhooks }, guarded()).check(settings)).outcome).toBe('invalid');
  });

  it('stands for a prune', async () => {
    const world = worldWith('MutatingWebhookConfiguration', { webhooks }, guarded().apply(settings));
    expect((await world.check([], settings, { prune: true })).outcome).toBe('invalid');
  });

  it("is unknown for a Pod, and stands for a workload's Pods", async () => {
    const world = worldWith('MutatingWebhookConfiguration', { webhooks }, worldOf(enforcing('restricted')));
    expect(await answer(world, pod('p'))).toBe('unknown');
    expect(await answer(world, deployment())).toEqual(saying('unless label.example.com changes them first: violates'));
  });
});

it('warns of a conversion webhook for a version that is not the stored one', async () => {
  const definition = widgetDefinition();
  const [v1] = definition.spec.versions;
  definition.spec.versions = [
    { ...v1, storage: false },
    { ...v1, name: 'v2' },
  ];
  definition.spec.conversion = { strategy: 'Webhook' };
  const world = new World();
  world.objects.set('definition', definition);
  expect(codesOf(await world.check(widget({})))).toEqual(['conversion-webhook']);
  expect(codesOf(await world.check({ ...widget({}), apiVersion: 'example.com/v2' }))).toEqual([]);
});

it('warns of a Service that newly needs two address families', async () => {
  const service = (port: number) =>
    core('Service', 's', { spec: { ipFamilyPolicy: 'RequireDualStack', ports: [{ port }] } });
  expect((await new World().check(service(80))).warnings).toMatchObject([
    { code: 'allocated-address', path: '.spec.ipFamilyPolicy' },
  ]);
  expect((await new World().apply(service(80)).check(service(81))).warnings).toEqual([]);
});
