import { beforeAll, describe, expect, it } from 'vitest';
import { plan } from '../../../shared/plan.ts';
import { WorkerSource } from '../../../action/cluster/client/worker-source.ts';
import { inGroup, saying, worldOf } from '../../support/admission.ts';
import { Api } from '../../support/api.ts';
import { app, consequencesIn, readsKey, service } from '../../support/consequences.ts';
import { useWorker } from '../../support/worker.ts';
import { core, manifestsOf, NOW, releasesOf } from '../../support/world.ts';

const worker = useWorker();
const admin = new Api(worker).in('prod');

const settings = core('ConfigMap', 'settings', { data: { size: 'large' } });
const front = service('front', {}, { port: 443 });
const reader = (name: string) => app(name, readsKey('configMap', 'settings', 'size'), {}, {}, { tenant: 'classified' });
const api = inGroup('apiregistration.k8s.io')('APIService', 'v1.private.example.com', {
  spec: {
    service: { namespace: 'default', name: 'front' },
    group: 'private.example.com',
    version: 'v1',
    groupPriorityMinimum: 1,
    versionPriority: 1,
  },
});
const live = [
  settings,
  front,
  reader('till'),
  reader('private-till'),
  api,
  core('ConfigMap', 'private-settings'),
  service('shop', { tenant: 'classified' }),
];

beforeAll(() => worker.sync('prod', [...worldOf(...live).objects.values()], { completeAgeSeconds: 0 }));

const ways = {
  'POST /plan': (caller: Api, manifests: any[], base: any[]) =>
    caller.ok('POST', '/plan?deployer=ssa&fieldManager=gitops&prune=true', { manifests, base }),
  check(caller: Api, head: any[], base: any[]) {
    const options = { deployer: 'ssa', fieldManager: 'gitops', prune: true };
    const releases = releasesOf({ options, manifests: manifestsOf(head), base: manifestsOf(base) });
    return plan({ now: NOW, ...releases }, new WorkerSource(worker.client('prod', caller.token!)));
  },
};

describe.each(Object.entries(ways))('consequences through %s', (_, forecast) => {
  const scoped = () => admin.granted({ abilities: ['read'], exclude: ['*:private-*', 'APIService'] });

  it('name all that suffer to a token that reads all', async () => {
    expect(consequencesIn(await forecast(admin, [], [settings, front]))).toEqual([
      saying('! ConfigMap settings: Deployment default/private-till and Deployment default/till need'),
      saying('! Service front: APIService v1.private.example.com needs'),
    ]);
  });

  it('tell of no object that the token cannot read, and say that some are out of sight', async () => {
    const report = await forecast(await scoped(), [], [settings, front]);
    expect(consequencesIn(report)).toEqual([saying('! ConfigMap settings: Deployment default/till needs')]);
    expect(report.unchecked.map(({ code }: any) => code)).toContain('references-unread');
    expect(JSON.stringify(report)).not.toContain('private');
  });

  it('do not tell whether a target that is out of reach exists', async () => {
    const caller = await scoped();
    const said = async (name: string) => {
      const { objects, unchecked } = await forecast(caller, [app('web', readsKey('configMap', name, 'k'))], []);
      return JSON.stringify([objects[0].warnings, unchecked]).replaceAll(name, 'NAME');
    };
    expect(await said('private-settings')).toEqual(await said('private-nothing'));
    expect(await said('private-settings')).toContain('references-unread');
  });

  it('quote no value of a live object outside the change', async () => {
    const elsewhere = service('shop', { tenant: 'other' });
    const report = await forecast(admin, [elsewhere], []);
    expect(consequencesIn(report)).toEqual([saying('! Service shop')]);
    expect(JSON.stringify(report.objects[0].warnings)).not.toContain('classified');
  });
});
