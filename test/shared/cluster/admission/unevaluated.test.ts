import { describe, expect, it } from 'vitest';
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
