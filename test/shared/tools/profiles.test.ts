import { describe, expect, it } from 'vitest';
import { ARGO_MARKS, FLUX_HELM_MARKS, FLUX_MARKS, HELM_MARKS } from '../../support/deployer-marks.ts';
import { core, deployment, findingsIn, IMAGE, withMetadata, World } from '../../support/world.ts';

const applying =
  (manager: string, marks = {}) =>
  (world: World, object: any) =>
    world.apply(withMetadata(object, marks), manager);
const creating = (manager: string, marks: object) => (world: World, object: any) =>
  world.create(withMetadata(object, marks), manager);
const patching =
  (manager: string, marks = {}) =>
  (world: World, object: any) =>
    world.applyClientSide(withMetadata(object, marks), manager);
const BY_LABEL = { labels: { 'app.kubernetes.io/instance': 'shop' } };

const INSTALLS = [
  ['kubectl', 'kubectl', 'conflicts', applying('kubectl')],
  ['kubectl-client', 'kubectl-client-side-apply', 'overwrites', patching('kubectl-client-side-apply')],
  ['helm', 'helm', 'conflicts', applying('helm', HELM_MARKS)],
  ['helm', 'helm', 'overwrites', creating('helm', HELM_MARKS)],
  ['argocd', 'argocd-controller', 'overwrites', patching('argocd-controller', ARGO_MARKS)],
  ['argocd', 'argocd-controller', 'overwrites', patching('argocd-controller', BY_LABEL)],
  ['argocd', 'argocd-controller', 'overwrites', applying('argocd-controller', { ...ARGO_MARKS, ...BY_LABEL })],
  ['flux', 'kustomize-controller', 'overwrites', applying('kustomize-controller', FLUX_MARKS)],
  ['flux', 'helm-controller', 'overwrites', applying('helm-controller', FLUX_HELM_MARKS)],
  ['flux', 'helm-controller', 'overwrites', creating('helm-controller', FLUX_HELM_MARKS)],
  [
    'fieldgate',
    'fieldgate',
    'conflicts',
    applying('fieldgate', { annotations: { 'fieldgate/applied-hash': 'sha256:0' } }),
  ],
  ['ssa', 'gitops', 'conflicts', applying('gitops')],
] as const;

const web = deployment({ container: { ports: [{ containerPort: 80 }], resources: { limits: { cpu: 0.5 } } } });
const APP = [
  web,
  core('Service', 'web', { spec: { ports: [{ port: 80 }] } }),
  core('Secret', 'web', { stringData: { key: 'value' } }),
  core('ConfigMap', 'web', { metadata: { annotations: {} }, data: { key: 'value' } }),
];

describe.each(INSTALLS)('%$: %s as %s', (name, manager, list, install) => {
  const named = { deployer: name, ...(name === 'ssa' && { fieldManager: manager }) };
  const installed = () => APP.reduce(install, new World());

  it.each([named, { deployer: 'auto' } as const])(
    'finds nothing in an unchanged app under $deployer',
    async (options) => {
      for (const base of [APP, undefined]) {
        const reports = await installed().checkAll(APP, base, options);
        expect(reports.flatMap(findingsIn)).toEqual([]);
        expect(reports).toMatchObject(APP.map(() => ({ outcome: 'unchanged', deployer: name, fieldManager: manager })));
      }
    },
  );

  it.each([named, { deployer: 'auto' } as const])(
    `lists a hot-fix among the ${list} under $deployer`,
    async (options) => {
      const report = await installed().setImage('nginx:hotfix').check(web, web, options);
      expect([...report.conflicts, ...report.overwrites]).toEqual(report[list]);
      expect(report[list]).toMatchObject([{ path: IMAGE, manager: 'kubectl-set', origin: 'revert' }]);
    },
  );

  it("passes the deployer's own change", async () => {
    const report = await install(new World(), deployment()).check(deployment({ replicas: 4 }), deployment(), named);
    expect(findingsIn(report)).toEqual([{ path: '.spec.replicas', type: 'change', from: 3, to: 4, origin: 'change' }]);
  });

  it('takes the deployer of a new object from its neighbours', async () => {
    const report = await installed().check([core('ConfigMap', 'new'), ...APP], APP, { deployer: 'auto' });
    expect(report).toMatchObject({ outcome: 'create', deployer: name, fieldManager: manager });
  });
});

describe('auto', () => {
  const auto = (world: World, options = {}) => world.check(deployment(), undefined, { deployer: 'auto', ...options });

  it.each(['kustomize-controller', 'gitops'])('takes kubectl on top of %s for an edit', async (manager) => {
    const world = new World()
      .apply(deployment(), manager)
      .apply(deployment({ image: 'nginx:hotfix' }), 'kubectl', true);
    expect((await auto(world)).fieldManager).toBe(manager);
  });

  it('does not take an applier of one field for the deployer', async () => {
    const { apiVersion, kind, metadata } = deployment();
    const world = new World()
      .create(deployment(), 'kubectl-create')
      .apply({ apiVersion, kind, metadata, spec: { replicas: 9 } }, 'scaler', true);
    expect(await auto(world)).toMatchObject({ fieldManager: 'fieldgate', conflicts: [{ manager: 'scaler' }] });
  });

  it.each(['helm.sh/hook', 'argocd.argoproj.io/hook'])(
    'skips a %s of an app that is not installed yet',
    async (key) => {
      const hook = withMetadata(deployment(), { annotations: { [key]: 'any' } });
      expect((await new World().check(hook, undefined, { deployer: 'auto' })).outcome).toBe('skipped');
    },
  );

  it('follows a field manager that is given', async () => {
    const world = new World().applyClientSide(deployment(), 'ci');
    expect((await auto(world, { fieldManager: 'ci' })).deployer).toBe('kubectl-client');
    expect(await auto(world, { fieldManager: 'other' })).toMatchObject({ deployer: 'ssa', fieldManager: 'other' });
  });
});
