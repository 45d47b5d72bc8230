import { describe, expect, it } from 'vitest';
import { refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { core, widget, widgetDefinition, World } from '../../support/world.ts';

async function losses(base: any[], head: any[], ...others: any[]) {
  const world = new World();
  for (const each of others) world.objects.set(refKey(refOf(each)), each);
  for (const each of base) world.apply(each);
  const entries = await world.checkAll(head, base, { prune: true });
  return entries.flatMap(({ name, warnings }) =>
    warnings.flatMap(({ code, message }) => (code === 'data-loss' ? `${name}: ${message}` : [])),
  );
}
const says = (pattern: RegExp) => [expect.stringMatching(pattern)];
const inShop = { namespace: 'shop' };
const ownedBy = (...owners: any[]) => ({
  ...inShop,
  uid: 'uid-1',
  ownerReferences: owners.map(({ apiVersion, kind, metadata: { name } }) => ({ apiVersion, kind, name, uid: 'uid-1' })),
});

describe('an owner', () => {
  const top = widget({}, inShop);
  const middle = core('ConfigMap', 'middle', { metadata: ownedBy(top) });
  const disk = (metadata) => [
    core('PersistentVolumeClaim', 'data', { metadata, spec: { volumeName: 'pv' }, status: { phase: 'Bound' } }),
    core('PersistentVolume', 'pv', { spec: { persistentVolumeReclaimPolicy: 'Delete' } }),
  ];
  const around = [widgetDefinition(), core('Namespace', 'shop')];

  it('takes the claims of what it owns', async () => {
    expect(await losses([top], [], ...around, middle, ...disk(ownedBy(middle)))).toEqual(says(/^w: .*shop\/data/));
  });

  it('takes a claim only with the last of its owners', async () => {
    const second = core('ConfigMap', 'second', { metadata: inShop });
    const others = [...around, middle, ...disk(ownedBy(middle, second))];
    expect(await losses([top, second], [second], ...others)).toEqual([]);
    expect(await losses([top, second], [], ...others)).toHaveLength(1);
  });

  it('takes the claims in a Namespace that it owns, and ends in a circle of owners', async () => {
    const parent = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'parent' } };
    const child = core('Namespace', 'shop', { metadata: { ownerReferences: ownedBy(parent).ownerReferences } });
    expect(await losses([parent], [], child, ...disk(inShop))).toEqual(says(/^parent: .*shop\/data/));
    const circle = core('ConfigMap', 'middle', { metadata: ownedBy(middle) });
    expect(await losses([top], [], ...around, circle, ...disk(ownedBy(middle)))).toEqual([]);
  });
});

describe('what git does not hold', () => {
  const [shop, crd] = [core('Namespace', 'shop'), widgetDefinition()];
  const record = (name, metadata = {}) => widget({}, { ...inShop, name, ...metadata });

  it('goes with its Namespace or its CRD, and the oldest is named', async () => {
    const records = [
      record('a', { creationTimestamp: '2026-02-01T00:00:00Z' }),
      record('b', { creationTimestamp: '2026-01-01T00:00:00Z' }),
    ];
    expect(await losses([shop], [], crd, ...records)).toEqual(says(/^shop: .*such as Widget shop\/b\.$/));
    expect(await losses([crd], [], shop, ...records)).toEqual(says(/^widgets.*such as Widget shop\/b\.$/));
  });

  it('is not what a release deploys, or a controller makes', async () => {
    const made = [
      core('ServiceAccount', 'default', { metadata: inShop }),
      core('Endpoints', 'web', { metadata: inShop }),
      record('deployed', { labels: { 'kustomize.toolkit.fluxcd.io/name': 'other' } }),
      record('owned', ownedBy(record('own'))),
    ];
    expect(await losses([shop, record('own')], [], crd, ...made)).toEqual([]);
  });
});

describe('a field that leaves a schema', () => {
  const text = { type: 'string' };
  const list = (properties) => ({ type: 'array', items: { type: 'object', properties } });
  const wide = widgetDefinition({
    properties: { kept: text, cloth: text, size: { ...text, default: 'm' }, parts: list({ a: text, b: text }) },
  });
  const narrow = widgetDefinition({ properties: { kept: text, parts: list({ a: text }) } });
  const stored = (spec) => widget(spec, { namespace: 'default' });

  it('is lost where an object sets it', async () => {
    const found = await losses([wide], [narrow], stored({ cloth: 'linen', parts: [{ b: 'x' }] }));
    expect(found).toEqual(says(/lacks \.spec\.cloth, \.spec\.parts\[\]\.b, which .* Widget default\/w set/));
    expect(found.join()).not.toContain('linen');
  });

  it('is not where it has its default, is still kept, or leaves the manifest too', async () => {
    expect(await losses([wide], [narrow], stored({ kept: 'a', size: 'm' }))).toEqual([]);
    expect(await losses([wide], [widgetDefinition()], stored({ cloth: 'linen' }))).toEqual([]);
    expect(await losses([wide, stored({ cloth: 'linen' })], [narrow, stored({ kept: 'a' })])).toEqual([]);
  });
});
