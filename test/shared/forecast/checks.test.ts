import { expect, it } from 'vitest';
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { rehearseChange } from '../../../shared/forecast/rehearse-change.ts';
import { reportOf } from '../../../shared/forecast/report.ts';
import { forecastObjects } from '../../../shared/forecast/stage.ts';
import { verdictOf } from '../../../shared/release/report/verdict.ts';
import { core, manifestsOf, NOW, releasesOf, World } from '../../support/world.ts';

const MAPS = { group: '', kind: 'ConfigMap' };
const map = (name: string, key = 'a') => core('ConfigMap', name, { data: { key } });
const ref = (name: string) => ({ ...MAPS, namespace: 'default', name });
const world = () => new World().apply(map('edited')).apply(map('idle')).apply(map('pruned')).apply(map('outside'));

async function rehearsed(options = {}, source = world().source) {
  const manifests = [
    ...manifestsOf([map('edited', 'b'), map('new')]),
    ...manifestsOf(map('idle')).map((manifest) => ({ ...manifest, isUntouched: true })),
  ];
  const base = manifestsOf([map('edited'), map('idle'), map('pruned')]);
  const settings = { deployer: 'ssa', fieldManager: 'gitops', prune: true, ...options };
  const request = { now: NOW, ...releasesOf({ options: settings, manifests, base }) };
  return { request, change: await rehearseChange(request, source, forecastObjects) };
}

it('gives the writes in their order, each with its release, user and objects', async () => {
  const { request, change } = await rehearsed({ identity: { user: 'ci', groups: ['system:masters'] } });
  expect(change.requests.map(({ verb, ref, old, object }) => [verb, ref.name, old?.data, object?.data])).toEqual([
    ['update', 'edited', { key: 'a' }, { key: 'b' }],
    ['create', 'new', undefined, { key: 'a' }],
    ['delete', 'pruned', { key: 'a' }, undefined],
  ]);
  for (const { release, user } of change.requests) expect([release, user?.name]).toEqual([request.head[0], 'ci']);
});

it('shows the cluster before and after, with the objects that the change does not name', async () => {
  const { before, after } = (await rehearsed()).change;
  const names = async (view) => (await view.list(MAPS, 'default')).objects.map((each) => refOf(each).name).sort();
  expect(await names(before)).toEqual(['edited', 'idle', 'outside', 'pruned']);
  expect(await names(after)).toEqual(['edited', 'idle', 'new', 'outside']);
  const states = (view) =>
    Promise.all(['new', 'pruned', 'outside', 'never'].map(async (name) => (await view.get(ref(name))).state));
  expect(await states(before)).toEqual(['absent', 'present', 'present', 'absent']);
  expect(await states(after)).toEqual(['present', 'absent', 'present', 'absent']);
});

it('does not take what the source cannot see for absent', async () => {
  const { source } = world();
  const read = source.read.bind(source);
  const hidden = { state: 'unknown', cause: 'forbidden', reason: 'Services are hidden' };
  source.read = async (refs) =>
    (await read(refs)).map((found, index) => (refs[index].kind === 'Service' ? hidden : found));
  const { after } = (await rehearsed({}, source)).change;
  expect(await after.get({ ...ref('web'), kind: 'Service' })).toEqual(hidden);
  expect(await after.list({ group: '', kind: 'Service' })).toEqual({ objects: [], gap: hidden.reason });
  expect((await after.list(MAPS)).gap).toBeUndefined();
});

it("reports a check's warning on a changed, an idle or an outside object, under the release's ignore rules", async () => {
  const blocked = async (options) => {
    const { request, change } = await rehearsed(options);
    const warning = { code: 'pods-refused', path: [], message: 'No room.' };
    const findings = ['edited', 'idle', 'outside'].map((name) => ({
      release: request.head[0],
      ref: ref(name),
      apiVersion: 'v1',
      warning,
    }));
    const { blocking } = verdictOf(await reportOf(request, change, findings), {
      command: 'check',
      failOn: ['rollout'],
    });
    return blocking.map(({ object }) => `${object.outcome} ${object.name}`);
  };
  expect(await blocked({})).toEqual(['update edited', 'unchanged idle', 'unchanged outside']);
  const ignore = [{ name: 'outside', findings: ['rollout'], reason: 'known' }];
  expect(await blocked({ ignore })).toEqual(['update edited', 'unchanged idle']);
});
