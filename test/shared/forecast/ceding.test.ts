import { expect, it } from 'vitest';
import { FieldSet } from '../../../shared/apiserver/fields/field-set.ts';
import { fieldPath } from '../../../shared/apiserver/fields/path.ts';
import { withoutCeded } from '../../../shared/release/ceding.ts';
import { SCHEMALESS } from '../../../shared/apiserver/schema/schema.ts';
import { containerPatch, deployment, IMAGE, World } from '../../support/world.ts';

const rule = { kind: 'Deployment', paths: ['spec.replicas'], manager: 'kube-controller-*' };
const options = { deployer: 'fieldgate', cede: [rule] } as const;
const deployed = (manager = 'fieldgate') => new World().apply(deployment(), manager);
const head = deployment({ image: 'nginx:1.26' });

it('retries without the ceded field, which is no drift either', async () => {
  expect(await deployed().scale(9).check(head, deployment(), options)).toMatchObject({
    outcome: 'update',
    conflicts: [],
    overwrites: [],
    drift: [],
    warnings: [],
    changes: [{ path: IMAGE }],
    ignored: [{ finding: 'conflict', path: '.spec.replicas', reason: 'ceded to kube-controller-manager' }],
  });
});

it('sends the field on creation, and until the other manager takes it', async () => {
  expect((await new World().check(deployment({ replicas: -1 }), undefined, options)).outcome).toBe('invalid');
  expect((await deployed().check(deployment({ replicas: 5 }), undefined, options)).changes).toMatchObject([{ to: 5 }]);
});

it('fails for another manager, object or path', async () => {
  expect((await deployed().scale(9, 'kubectl').check(head, undefined, options)).outcome).toBe('conflict');
  const elsewhere = { ...options, cede: [{ ...rule, name: 'api' }] };
  expect((await deployed().scale(9).check(head, undefined, elsewhere)).outcome).toBe('conflict');
  const both = await deployed().scale(9).setImage('nginx:hotfix').check(head, undefined, options);
  expect(both.conflicts.map(({ path }) => path).sort()).toEqual(['.spec.replicas', IMAGE]);
});

it('is respected by a forced apply', async () => {
  const report = await deployed()
    .scale(9)
    .setImage('nginx:hotfix')
    .check(head, undefined, { ...options, forceConflicts: true });
  expect(report).toMatchObject({ overwrites: [{ path: IMAGE }], changes: [{ path: IMAGE }] });
});

it('covers all below a pattern', async () => {
  const base = deployment({ container: { resources: { requests: { cpu: '1' } } } });
  const world = new World()
    .apply(base, 'fieldgate')
    .patch(base, containerPatch({ resources: { requests: { cpu: '2' } } }), 'vpa');
  const cede = [{ paths: ['spec.template.spec.containers[*].resources'], manager: 'vpa' }];
  expect(await world.check(base, base, { ...options, cede })).toMatchObject({ outcome: 'unchanged', drift: [] });
});

it.each([
  ['ssa', 'fieldgate', 'conflicts'],
  ['kubectl', 'kubectl', 'conflicts'],
  ['flux', 'kustomize-controller', 'warnings'],
] as const)('leaves the finding with %s, which does not cede', async (deployer, manager, list) => {
  const report = await deployed(manager)
    .scale(9)
    .check(head, deployment(), { ...options, deployer });
  expect(report[list]).toMatchObject([{ path: '.spec.replicas', fix: expect.stringContaining('does not cede') }]);
  expect(report.drift).toEqual([]);
});

it('does not send the maps that ceding empties', () => {
  const body = { metadata: { name: 'a', annotations: { x: '1' } }, spec: { a: { b: 1 } }, kept: null };
  const ceded = FieldSet.of([fieldPath('metadata', 'annotations', 'x'), fieldPath('spec', 'a', 'b')]);
  expect(withoutCeded(body, ceded, SCHEMALESS)).toEqual({ metadata: { name: 'a' }, kept: null });
});
