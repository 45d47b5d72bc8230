import { describe, expect, it } from 'vitest';
import { passes, render } from '../../../shared/index.ts';
import { inGroup, reportOf, RULES } from '../../support/admission.ts';
import { core, deployment, widget, widgetDefinition, World } from '../../support/world.ts';

const random = (object: any, ...places: (string | number)[][]) => ({
  object,
  unknownValues: places.map((at) => ({ at, reason: 'it is random' })),
});
const secret = (password: string, more = {}) => core('Secret', 'auth', { data: { password: btoa(password) }, ...more });
const renewed = (more = {}) => random(secret('new', more), ['data', 'password']);

describe('a value that cannot be known', () => {
  it.each([
    ['create', new World()],
    ['update', new World().apply(secret('old'))],
  ])("is not checked, and passes, in a %s of the deployer's own field", async (outcome, world) => {
    const report = await reportOf(world, renewed());
    expect([report.objects, report.unchecked, passes(report)]).toMatchObject([
      [{ outcome }],
      [{ code: 'unknown-value' }],
      true,
    ]);
  });

  it.each(['text', 'markdown'] as const)('is named in %s', async (format) => {
    expect(render(await reportOf(new World().apply(secret('old')), renewed()), format)).toContain('it is random');
  });

  it("blocks in another manager's field, also inside a list that is owned whole", async () => {
    expect((await new World().apply(secret('old'), 'vault').check(renewed())).outcome).toBe('unknown');
    const running = (arg: string) => deployment({ container: { args: [arg] } });
    const head = random(running('b'), ['spec', 'template', 'spec', 'containers', 0, 'args', 0]);
    expect((await new World().apply(running('a'), 'k9s').check(head)).outcome).toBe('unknown');
    expect(await new World().apply(running('a')).check(head)).toMatchObject({ outcome: 'update', restarts: true });
  });

  it('blocks in an immutable field', async () => {
    const sealed = { immutable: true };
    expect((await new World().apply(secret('old', sealed)).check(renewed(sealed))).outcome).toBe('unknown');
    const properties = { id: { type: 'string', [RULES]: [{ rule: 'self == oldSelf' }] }, note: { type: 'string' } };
    const world = new World().apply(widgetDefinition({ properties })).apply(widget({ id: 'a', note: 'a' }));
    const outcomeFor = async (key: string) =>
      (await world.check(random(widget({ id: 'a', note: 'a', [key]: 'z' }), ['spec', key]))).outcome;
    expect([await outcomeFor('id'), await outcomeFor('note')]).toEqual(['unknown', 'update']);
  });

  it('is no doubt where Argo CD keeps the live value', async () => {
    const world = new World().apply(secret('old'), 'vault');
    const ignoreDifferences = [{ kind: 'Secret', jsonPointers: ['/data/password'] }];
    const under = (...syncOptions: string[]) =>
      world.check(renewed(), undefined, { deployer: 'argocd', argocd: { ignoreDifferences, syncOptions } });
    expect(await under('RespectIgnoreDifferences=true')).toMatchObject({ outcome: 'unchanged', warnings: [] });
    expect((await under()).outcome).toBe('unknown');
  });

  it('passes under an ignore rule for the one that blocks', async () => {
    const settings = (data: object) => core('ConfigMap', 'c', { data });
    const world = new World().apply(settings({ a: '1' })).apply(settings({ b: '1' }), 'vault');
    const head = random(settings({ a: '2', b: '2' }), ['data', 'a'], ['data', 'b']);
    const under = async (path: string) =>
      (await world.check(head, undefined, { ignore: [{ reason: 'ours', findings: ['unknown'], paths: [path] }] }))
        .outcome;
    expect([await under('.data.a'), await under('.data.b')]).toEqual(['unknown', 'unchanged']);
  });
});

describe('a variable whose text the server would refuse', () => {
  const ingress = (host: string, pathType = 'Prefix') => {
    const paths = [{ path: '/', pathType, backend: { service: { name: 'web', port: { number: 80 } } } }];
    return inGroup('networking.k8s.io')('Ingress', 'web', { spec: { rules: [{ host, http: { paths } }] } });
  };
  const HOST = ['spec', 'rules', 0, 'host'];

  it('passes in a new object, and is shown as it is written', async () => {
    const service = core('Service', 's', { spec: { ports: [{ port: '${PORT}' }], externalIPs: ['${A}', '${B}'] } });
    const reports = await new World().checkAll([
      random(ingress('shop.${DOMAIN}'), HOST),
      random(service, ['spec', 'ports', 0, 'port'], ['spec', 'externalIPs', 0], ['spec', 'externalIPs', 1]),
    ]);
    expect(reports.map(({ outcome }) => outcome)).toEqual(['create', 'create']);
    expect(JSON.stringify(reports)).toContain('shop.${DOMAIN}');
  });

  it('hides no other fault', async () => {
    expect((await new World().check(random(ingress('shop.${DOMAIN}', 'Nope'), HOST))).reason).toContain('pathType');
    expect((await new World().check(random(ingress('Shop_${DOMAIN}'), HOST))).outcome).toBe('unknown');
  });
});
