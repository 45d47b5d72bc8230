import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { PlanOptions } from '../../../shared/release/options.ts';
import { FLUX_MARKS } from '../../support/deployer-marks.ts';
import type { KubeApiServer } from '../../support/kube-apiserver.ts';
import { codesOf, deployment, findingsIn, withMetadata } from '../../support/world.ts';
import { APP, DROPPED_FIELDS, SCENARIOS, type Scenario } from './scenarios.ts';
import { argocd, helm, kubectl, kustomizeController, type Tool } from './tools.ts';
import { startCluster, Trial } from './trial.ts';

let kube: KubeApiServer;
beforeAll(async () => {
  kube = await startCluster();
});
afterAll(() => kube?.stop());

async function upgrade({ base, edit, head }: Scenario, install: Tool, deploy: Tool, options: PlanOptions) {
  const trial = await Trial.start(kube);
  expect(await install(trial, base)).toMatchObject({ status: 0 });
  await edit?.(trial);
  return trial.verify(head, base, options, () => deploy(trial, head, base));
}

const helmClientSide = helm('--server-side=false');
const argocdServerSide = argocd('apply --server-side --force-conflicts');
const HOTFIX = SCENARIOS['a new image over a hot-fix']!;

// The forecast is not told the tool, nor Helm that a release is client-side: each finds out for itself.
describe.each<[string, Tool, Tool?]>([
  ['kubectl apply', kubectl()],
  ['kubectl apply --server-side', kubectl('--server-side')],
  ['helm', helm()],
  ['helm --server-side=false', helmClientSide, helm()],
  ["Argo CD's requests", argocd('apply')],
  ["Argo CD's server-side requests", argocdServerSide],
  ["Flux's requests", kustomizeController],
])('%s', (_, install, deploy = install) => {
  it('finds nothing in an unchanged app', async () => {
    const reports = await upgrade({ base: APP, head: APP }, install, deploy, {});
    expect(reports.flatMap(findingsIn)).toEqual([]);
  });

  it.each(Object.entries(SCENARIOS))('forecasts %s', async (_name, scenario) => {
    await upgrade(scenario, install, deploy, {});
  });
});

describe.each<[string, Tool, Tool, PlanOptions]>([
  ['kubectl to server-side', kubectl(), kubectl('--server-side'), { deployer: 'kubectl' }],
  [
    'kubectl to server-side as gitops',
    kubectl(),
    kubectl('--server-side --field-manager=gitops'),
    { deployer: 'kubectl', fieldManager: 'gitops' },
  ],
  ['kubectl back to client-side', kubectl('--server-side'), kubectl(), { deployer: 'kubectl-client' }],
  [
    'kubectl with force',
    kubectl(),
    kubectl('--server-side --force-conflicts'),
    { deployer: 'kubectl', forceConflicts: true },
  ],
  ['helm to server-side', helmClientSide, helm('--server-side=true'), { deployer: 'helm', serverSide: true }],
  ['helm with force', helm(), helm('--force-conflicts'), { deployer: 'helm', forceConflicts: true }],
  ['Argo CD to server-side', argocd('apply'), argocdServerSide, { deployer: 'argocd', serverSide: true }],
  [
    'Argo CD with Replace=true',
    argocd('apply'),
    argocd('replace'),
    { deployer: 'argocd', argocd: { syncOptions: ['Replace=true'] } },
  ],
])('%s', (_, install, deploy, options) => {
  it.each([
    ['dropped fields', DROPPED_FIELDS],
    ['a hot-fix', HOTFIX],
  ])('forecasts %s', async (_name, scenario) => {
    await upgrade(scenario, install, deploy, options);
  });
});

it('forecasts that Helm refuses an object of no release, and what adopting it does', async () => {
  const trial = await Trial.start(kube);
  await kubectl()(trial, [deployment()]);
  const options = { deployer: 'helm', release: 'shop' } as const;
  const [refused] = await trial.verify([deployment()], [], options, () => helm()(trial, [deployment()]));
  expect(refused?.outcome).toBe('invalid');
  await trial.verify([deployment()], [], { ...options, takeOwnership: true }, () =>
    helm('--take-ownership')(trial, [deployment()]),
  );
});

it('forecasts that Helm keeps an object with a resource policy', async () => {
  const kept = withMetadata(deployment(), { annotations: { 'helm.sh/resource-policy': 'keep' } });
  const reports = await upgrade({ base: [kept, APP[3]], head: [APP[3]] }, helm(), helm(), {});
  expect(reports.map(codesOf)).toEqual([[], ['orphaned']]);
});

it("forecasts Argo CD's Force=true on an object", async () => {
  const { base, head } = SCENARIOS['a new selector']!;
  const annotations = { 'argocd.argoproj.io/sync-options': 'Force=true' };
  const forced = { base, head: head.map((object) => withMetadata(object, { annotations })) };
  const reports = await upgrade(forced, argocd('apply'), argocd('apply --force'), { deployer: 'argocd' });
  expect(reports.map(codesOf)).toEqual([['recreated']]);
});

it("forecasts Flux's takeover of an app that kubectl installed", async () => {
  const options = { deployer: 'flux', flux: { commonMetadata: FLUX_MARKS } } as const;
  const reports = await upgrade(
    { ...DROPPED_FIELDS, edit: (trial) => trial.kubectl('set env deployment/web HOT=1') },
    kubectl(),
    kustomizeController,
    options,
  );
  expect(reports.flatMap(({ overwrites }) => overwrites.map(({ manager }) => manager))).toContain('kubectl-set');
});
