import { expect, it } from 'vitest';
import { assumedServer } from '../../../shared/release/live/assumed-server.ts';
import { versionOfMinor } from '../../../shared/apiserver/schema/server.ts';
import { APPLY, Api, core } from '../../support/api.ts';
import { kubeSystem } from '../../support/mirrored.ts';
import { widgetDefinition } from '../../support/widget.ts';
import { newCluster, useWorker } from '../../support/worker.ts';

const worker = useWorker();
const DRY_APPLY = '/api/v1/namespaces/default/serviceaccounts/a?fieldManager=m&dryRun=All';
const later = core('ServiceAccount', 'default', 'a', { later: true });
const fields = { apiVersion: 'string', kind: 'string', metadata: 'meta.v1.ObjectMeta', later: 'boolean' };
const structure = { apiVersion: 'v1', kinds: {}, structs: { 'core.v1.ServiceAccount': { fields } } };

function serverOf(minor: number) {
  const { version, apis } = assumedServer([], versionOfMinor(minor));
  return { version, apis: apis.map((api) => (api.apiVersion === 'v1' ? { ...api, openApiHash: `H${minor}` } : api)) };
}

async function newMirror() {
  const name = newCluster();
  await worker.sync(name, [kubeSystem('uid-1'), widgetDefinition()], { completeAgeSeconds: 0 });
  return new Api(worker).in(name);
}

it('follows the recorded server through an upgrade', async () => {
  const api = await newMirror();
  const seen = async () => [
    (await api.ok('GET', '/version')).minor,
    (await api.send('GET', '/apis/flowcontrol.apiserver.k8s.io/v1beta3')).status,
    (await api.send('PATCH', DRY_APPLY, later, APPLY)).status,
  ];
  expect(await api.ok('GET', '/server')).toEqual({ structures: [] });
  expect(await seen()).toEqual(['34', 404, 500]);

  expect(await api.ok('PUT', '/server', { server: serverOf(31) })).toEqual({ wanted: ['v1'] });
  expect(await seen()).toEqual(['31', 200, 500]);

  await api.ok('PUT', '/server', { server: serverOf(36), structures: [structure] });
  expect(await api.ok('PUT', '/server', { server: serverOf(36) })).toEqual({ wanted: [] });
  expect(await seen()).toEqual(['36', 404, 201]);
  const { server, structures } = await api.ok('GET', '/server?structures=v1,apps/v1');
  expect(structures).toEqual([structure]);
  expect(server.apis.at(-1)).toMatchObject({ apiVersion: 'example.com/v1', kinds: [{ kind: 'Widget' }] });

  // The structure of the old version does not speak for the new one.
  expect(await api.ok('PUT', '/server', { server: serverOf(37) })).toEqual({ wanted: ['v1'] });
  expect(await seen()).toEqual(['37', 404, 501]);
});

it("takes no other cluster's server, and a dump's guess only for an upgrade", async () => {
  const api = await newMirror();
  const minorAfter = async (body: object) => {
    await api.send('PUT', '/server', body);
    return (await api.ok('GET', '/version')).minor;
  };
  expect(await minorAfter({ server: serverOf(32), clusterUid: 'uid-1' })).toBe('32');
  expect(await minorAfter({ server: serverOf(31), clusterUid: 'uid-2' })).toBe('32');
  expect(await minorAfter({ server: { ...serverOf(31), assumed: 'guessed' } })).toBe('32');
  expect(await minorAfter({ server: { ...serverOf(33), assumed: 'guessed' } })).toBe('33');
  await api.ok('DELETE', '');
  expect(await api.ok('GET', '/server')).toEqual({ structures: [] });
});
