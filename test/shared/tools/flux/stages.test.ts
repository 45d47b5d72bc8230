import { describe, expect, test } from 'vitest';
import { FLUX_MARKS } from '../../../support/deployer-marks.ts';
import { codesOf, core, withMetadata, World } from '../../../support/world.ts';

const flux = (settings = {}, options = {}) => ({ deployer: 'flux', flux: settings, ...options }) as const;
const reconciled = (...objects: any[]) =>
  objects.reduce((world, each) => world.apply(withMetadata(each, FLUX_MARKS), 'kustomize-controller'), new World());
const outcomesOf = (entries: any[]) => entries.map(({ kind, outcome }) => `${kind} ${outcome}`).sort();
const claim = (storage: string, storageClassName = 'slow') =>
  core('PersistentVolumeClaim', 'data', {
    spec: { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage } } },
  });

describe('a stage is dry-run as a whole', () => {
  const range = (storage: string) =>
    core('LimitRange', 'sizes', { spec: { limits: [{ type: 'PersistentVolumeClaim', max: { storage } }] } });

  test('so a loosened limit does not serve an object beside it, unless its kind has the custom stage', async () => {
    const check = (options: any) =>
      reconciled(range('1Gi')).checkAll([range('9Gi'), claim('5Gi')], range('1Gi'), options);
    const refused = await check(flux());
    expect(outcomesOf(refused)).toEqual(['LimitRange update', 'PersistentVolumeClaim invalid']);
    expect(refused.find(({ outcome }: any) => outcome === 'invalid').reason).toMatch(/maximum storage.*whole stage/);
    for (const options of [flux({ earlyKinds: ['/LimitRange'] }), { deployer: 'kubectl', forceConflicts: true }])
      expect(outcomesOf(await check(options))).toContain('PersistentVolumeClaim create');
  });

  test('and a tightened limit still refuses the write', async () => {
    const entries = await reconciled(range('9Gi')).checkAll([range('1Gi'), claim('5Gi')], range('9Gi'), flux());
    expect(outcomesOf(entries)).toContain('PersistentVolumeClaim invalid');
  });

  test('so a node port cannot move', async () => {
    const service = (name: string, nodePort: number) =>
      core('Service', name, { spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] } });
    const base = service('a', 30080);
    const entries = await reconciled(base).checkAll([service('a', 30081), service('b', 30080)], base, flux());
    expect(outcomesOf(entries)).toEqual(['Service invalid', 'Service update']);
  });

  test('so an account without bind cannot bind a Role that comes with the binding', async () => {
    const apiGroup = 'rbac.authorization.k8s.io';
    const rbac = (kind: string, name: string, rest: any) => ({
      ...core(kind, name, rest),
      apiVersion: `${apiGroup}/v1`,
    });
    const pair = (name: string, verbs: string[]) => [
      rbac('Role', name, { rules: [{ apiGroups: ['*'], resources: ['*'], verbs }] }),
      rbac('RoleBinding', name, {
        roleRef: { apiGroup, kind: 'Role', name },
        subjects: [{ kind: 'ServiceAccount', name, namespace: 'default' }],
      }),
    ];
    const check = async (verbs: string[], settings = {}) => {
      const options = flux(settings, { identity: 'system:serviceaccount:default:tenant' });
      const world = reconciled(...pair('tenant', ['get', 'create', 'patch', ...verbs]));
      return outcomesOf(await world.checkAll(pair('reader', ['get']), [], options));
    };
    expect(await check([])).toEqual(['Role create', 'RoleBinding invalid']);
    expect(await check(['bind'])).toEqual(['Role create', 'RoleBinding create']);
    expect(await check([], { earlyKinds: [`${apiGroup}/Role`] })).toEqual(['Role create', 'RoleBinding create']);
  });
});

describe("the dry run has git's value of an ignored field", () => {
  const ignore = [{ jsonPointers: ['/spec/storageClassName'] }];
  const [slow, fast] = [claim('1Gi'), claim('1Gi', 'fast')];

  test('so one that cannot change is refused', async () => {
    expect((await reconciled(slow).check(fast, slow, flux({ ignore }))).outcome).toBe('invalid');
  });

  test('and with force, the object is made again with that value', async () => {
    const report = await reconciled(slow).check(fast, slow, flux({ ignore, force: true }));
    expect(codesOf(report)).toContain('recreated');
    expect(report.changes).toContainEqual(expect.objectContaining({ path: '.spec.storageClassName', to: 'fast' }));
  });

  test('but not a stand-in for one that is not known', async () => {
    const unknownValues = [{ at: ['spec', 'storageClassName'], reason: 'it is secret', isStable: true }];
    const manifest = { object: claim('1Gi', '${CLASS}'), unknownValues };
    expect((await reconciled(slow).check(manifest, manifest, flux({ ignore }))).outcome).toBe('unchanged');
  });
});
