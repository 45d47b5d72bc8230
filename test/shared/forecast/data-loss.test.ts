import { describe, expect, it } from 'vitest';
import { passes, render } from '../../../shared/index.ts';
import { plan } from '../../../shared/plan.ts';
import {
  core,
  deployment,
  manifestsOf,
  NOW,
  releasesOf,
  widget,
  widgetDefinition,
  withMetadata,
  World,
} from '../../support/world.ts';

const FLUX = 'kustomize-controller';
const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '8Gi' } } };
const claim = (name = 'data', spec = {}, metadata = {}) =>
  core('PersistentVolumeClaim', name, { metadata, spec: { ...claimSpec, storageClassName: 'slow', ...spec } });
const volume = (policy: string, name = 'data', namespace = 'default') =>
  core('PersistentVolume', `pv-${name}`, {
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '8Gi' },
      persistentVolumeReclaimPolicy: policy,
      csi: { driver: 'disk.example.com', volumeHandle: name },
      claimRef: { namespace, name },
    },
  });
/** A claim that is bound, as the binder leaves it. */
function bound(policy: string, object = claim(), world = new World(), manager = FLUX) {
  const { name, namespace } = object.metadata;
  const binding = {
    metadata: { annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
    spec: { volumeName: `pv-${name}` },
  };
  return world
    .apply(object, manager)
    .apply(volume(policy, name, namespace), manager)
    .patch(object, binding, 'kube-controller-manager');
}
const planned = (world: World, head: any, base: any, options = {}) =>
  plan(
    {
      now: NOW,
      ...releasesOf({
        options: { deployer: 'flux', ...options },
        manifests: manifestsOf(head),
        base: manifestsOf(base),
      }),
    },
    world.source,
  );
const losses = ({ objects }) =>
  objects.flatMap(({ name, warnings }) =>
    warnings.filter(({ code }) => code === 'data-loss').map(({ certain }) => [name, certain]),
  );

describe('a claim that is pruned', () => {
  it.each(['Delete', 'Recycle'])('blocks if its volume has the policy %s', async (policy) => {
    const report = await planned(bound(policy), [], claim());
    expect(losses(report)).toEqual([['data', true]]);
    expect([passes(report), passes(report, ['warning']), passes(report, ['invalid'])]).toEqual([false, false, true]);
    expect(render(report, 'text')).toContain(
      `(8Gi) is deleted, and its data too: the volume pv-data has the policy ${policy}`,
    );
  });

  it('passes if the volume is retained, or there is none', async () => {
    expect(passes(await planned(bound('Retain'), [], claim()))).toBe(true);
    expect(passes(await planned(new World().apply(claim(), FLUX), [], claim()))).toBe(true);
  });

  it('blocks, though not for certain, if the volume cannot be read', async () => {
    const world = Object.assign(new World().apply(claim('data', { volumeName: 'pv' }), FLUX), { complete: false });
    const report = await planned(world, [], claim());
    expect([losses(report), passes(report)]).toEqual([[['data', false]], false]);
  });

  it('goes by both policies where the change edits the volume', async () => {
    const from = async (was, is) => losses(await planned(bound(was), volume(is), [claim(), volume(was)]));
    expect(await from('Retain', 'Delete')).toEqual([['data', true]]);
    expect(await from('Delete', 'Retain')).toEqual([['data', false]]);
  });

  it('is let through only by a rule that names the finding', async () => {
    const under = async (rule) =>
      passes(await planned(bound('Delete'), [], claim(), { ignore: [{ reason: 'r', ...rule }] }));
    const rules = [{}, { findings: ['delete'] }, { findings: ['data-loss'] }, { codes: ['data-loss'] }];
    expect(await Promise.all(rules.map(under))).toEqual([false, false, true, true]);
  });
});

describe('a claim that is deleted and made again', () => {
  const annotated = (annotations) => withMetadata(claim(), { annotations });
  const hook = (policy) =>
    annotated({ 'argocd.argoproj.io/hook': 'PreSync', 'argocd.argoproj.io/hook-delete-policy': policy });
  const argocd = { deployer: 'argocd', namespace: 'default', prune: false, argocd: { tracking: { instance: 'app' } } };
  const helmHook = { object: annotated({ 'helm.sh/hook': 'pre-upgrade' }), helm: { role: 'pre-hook', stage: 0 } };

  it.each([
    ["Flux's force", claim('data', { storageClassName: 'fast' }), { flux: { force: true } }],
    [
      "Argo CD's Replace and Force",
      annotated({ 'argocd.argoproj.io/sync-options': 'Replace=true,Force=true' }),
      argocd,
    ],
    ['an Argo CD hook', hook('BeforeHookCreation'), argocd],
    ['an Argo CD hook that deletes itself, without pruning', hook('HookSucceeded'), argocd],
    ['a Helm hook', helmHook, { deployer: 'helm' }],
  ])('by %s', async (_, head, options: any) => {
    const manager = { argocd: 'argocd-controller', helm: 'helm' }[options.deployer];
    const under = (policy) => planned(bound(policy, claim(), new World(), manager), head, claim(), options);
    const [lost, kept] = [await under('Delete'), await under('Retain')];
    expect(losses(lost)).toEqual([['data', true]]);
    expect([passes(lost), passes(kept), passes(kept, ['delete'])]).toEqual([false, true, false]);
  });
});

it('blocks on any object that is made again only under "delete" or "warning"', async () => {
  const head = deployment({ selector: { matchLabels: { app: 'other' } } });
  const under = (options = {}) =>
    planned(new World().apply(deployment(), FLUX), head, deployment(), { flux: { force: true }, ...options });
  const report = await under();
  expect([passes(report), passes(report, ['delete']), passes(report, ['warning'])]).toEqual([true, false, false]);
  expect(render(report, 'markdown', ['delete'])).toMatch(/Blocked: 1 deletion[^]*# Blocking/);
  expect(passes(await under({ ignore: [{ findings: ['delete'], reason: 'r' }] }), ['delete'])).toBe(true);
});

describe('a Namespace that is pruned', () => {
  const shop = core('Namespace', 'shop');
  const inside = claim('data', {}, { namespace: 'shop' });
  const world = (policy) => bound(policy, inside, bound('Delete', claim('other'), new World().apply(shop, FLUX)));

  it('takes its claims along, and each is named once', async () => {
    expect(losses(await planned(world('Delete'), [], shop))).toEqual([['shop', true]]);
    expect(losses(await planned(world('Delete'), [], [shop, inside]))).toEqual([['data', true]]);
    expect(losses(await planned(world('Retain'), [], shop))).toEqual([]);
  });

  it('blocks if its claims cannot be listed', async () => {
    const partial = Object.assign(new World().apply(shop, FLUX), { complete: false });
    expect(losses(await planned(partial, [], shop))).toEqual([['shop', false]]);
  });
});

it('blocks on a volume that is pruned, unless it is retained', async () => {
  const pruned = async (world, policy) => losses(await planned(world, [], volume(policy)));
  expect(await pruned(new World().apply(volume('Delete'), FLUX), 'Delete')).toEqual([['pv-data', true]]);
  expect(await pruned(bound('Delete'), 'Delete')).toEqual([['pv-data', false]]);
  expect(await pruned(bound('Retain'), 'Retain')).toEqual([]);
});

it('blocks on a custom resource that is pruned, if it alone owns a claim', async () => {
  const owner = { apiVersion: 'example.com/v1', kind: 'Widget', name: 'w', uid: 'uid-1' };
  const ownedBy = async (...ownerReferences) => {
    const world = new World().apply(widgetDefinition()).apply(widget({}), FLUX);
    return losses(await planned(bound('Delete', claim('data', {}, { ownerReferences }), world), [], widget({})));
  };
  expect(await ownedBy(owner)).toEqual([['w', true]]);
  expect([await ownedBy(), await ownedBy(owner, { ...owner, name: 'x', uid: 'other' })]).toEqual([[], []]);
});

it('says so if the claims that a pruned custom resource may own are not in the live data', async () => {
  const world = Object.assign(new World().apply(widgetDefinition()).apply(widget({}), FLUX), { complete: false });
  const { unchecked } = await planned(world, [], widget({}));
  expect(unchecked).toContainEqual({ code: 'object-skipped', message: expect.stringContaining('owns claims') });
});

describe("a StatefulSet's claims", () => {
  const set = (policy, replicas = 2) => ({
    ...deployment({
      replicas,
      serviceName: 'web',
      persistentVolumeClaimRetentionPolicy: policy,
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec }],
    }),
    kind: 'StatefulSet',
  });
  async function lost(policy, head) {
    const standard = {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
      provisioner: 'disk.example.com',
    };
    const world = new World().apply(standard).apply(set(policy), FLUX);
    for (const name of ['data-web-0', 'data-web-1', 'data-web-cache-0']) bound('Delete', claim(name), world);
    const { objects } = await planned(world, head, set(policy));
    return objects.flatMap(({ warnings }) => warnings.flatMap(({ message }) => /data-web\S*/.exec(message) ?? []));
  }

  it('go with it only under whenDeleted: Delete', async () => {
    expect(await lost({ whenDeleted: 'Delete' }, [])).toEqual(['data-web-0', 'data-web-1']);
    expect(await lost({ whenScaled: 'Delete' }, [])).toEqual([]);
  });

  it('go with their Pods only under whenScaled: Delete', async () => {
    expect(await lost({ whenScaled: 'Delete' }, set({ whenScaled: 'Delete' }, 1))).toEqual(['data-web-1']);
    expect(await lost({ whenScaled: 'Delete' }, set({ whenScaled: 'Delete' }, 3))).toEqual([]);
    expect(await lost({ whenDeleted: 'Delete' }, set({ whenDeleted: 'Delete' }, 1))).toEqual([]);
  });
});

it('blocks where a CRD is pruned, and its objects take their claims with them', async () => {
  const ownedBy = (apiVersion: string) =>
    claim('data', {}, { ownerReferences: [{ apiVersion, kind: widget().kind, name: 'w', uid: 'u' }] });
  const lost = async (apiVersion: string) => {
    const world = bound('Delete', ownedBy(apiVersion), new World().apply(widgetDefinition(), FLUX));
    return losses(await planned(world, [], widgetDefinition()));
  };
  expect(await lost(widget().apiVersion)).toEqual([[widgetDefinition().metadata.name, true]]);
  expect(await lost('other.example.org/v1')).toEqual([]);
});

describe('a Kustomization that is renamed', () => {
  const labelsOf = (group, name) => ({ labels: { [`${group}/name`]: name, [`${group}/namespace`]: 'flux-system' } });
  const ofOld = labelsOf('kustomize.toolkit.fluxcd.io', 'old');
  const succeeds = [{ namespace: 'flux-system', name: 'old' }];
  const renamed = async (world, object) =>
    losses(await planned(world, object, [], { release: 'new', flux: { controller: 'kustomize', succeeds } }));

  it('may take its claim along, unless that is spared', async () => {
    const spared = { ...ofOld, annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } };
    expect(await renamed(bound('Delete', claim('data', {}, ofOld)), claim())).toEqual([['data', false]]);
    expect(await renamed(bound('Delete', claim('data', {}, spared)), claim())).toEqual([]);
  });

  it("may take a HelmRelease along, and with it that release's claim", async () => {
    const group = 'helm.toolkit.fluxcd.io';
    const { spec, ...rest } = widgetDefinition();
    const names = { kind: 'HelmRelease', plural: 'helmreleases' };
    const definition = { ...rest, metadata: { name: `helmreleases.${group}` }, spec: { ...spec, group, names } };
    const release = {
      apiVersion: `${group}/v1`,
      kind: 'HelmRelease',
      metadata: { name: 'db', namespace: 'flux-system' },
    };
    const world = (annotations) =>
      bound('Delete', claim('data', {}, { ...labelsOf(group, 'db'), annotations }))
        .apply(definition)
        .apply(withMetadata(release, ofOld), FLUX);
    expect(await renamed(world({}), release)).toEqual([['db', false]]);
    expect(await renamed(world({ 'helm.sh/resource-policy': 'keep' }), release)).toEqual([]);
  });
});
