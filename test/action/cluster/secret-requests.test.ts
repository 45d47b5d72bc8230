import { describe, expect, it } from 'vitest';
import { PROTOCOL_HEADER } from '../../../shared/protocol/version.ts';
import { clusterSecret } from '../../support/argocd.ts';
import { driftLines, listOf, useClusters } from '../../support/commands.ts';
import { WHOLE } from '../../support/mirrored.ts';
import { holdsMarker, plantedSecrets } from '../../support/planted-secrets.ts';
import { startRecorder } from '../../support/recorder.ts';

const newCluster = useClusters();
const DEPLOYER = ['--deployer', 'ssa', '--field-manager', 'ci'];

function applied(manifest: any) {
  const { metadata, data } = manifest;
  const owned = (map = {}) => Object.fromEntries(Object.keys(map).map((key) => [`f:${key}`, {}]));
  const maps = ['labels', 'annotations']
    .filter((key) => metadata[key])
    .map((key) => [`f:${key}`, owned(metadata[key])]);
  const fieldsV1 = { 'f:data': owned(data), ...(maps.length > 0 && { 'f:metadata': Object.fromEntries(maps) }) };
  const entry = { manager: 'ci', operation: 'Apply', apiVersion: 'v1', fieldsType: 'FieldsV1', fieldsV1 };
  return {
    ...(manifest.kind === 'Secret' && { type: 'Opaque' }),
    ...manifest,
    metadata: { ...metadata, uid: metadata.name, resourceVersion: '1', managedFields: [entry] },
  };
}
const isDeployed = ({ metadata }: any) => metadata.labels?.owner !== 'helm';
const sync = ['sync', '-f', '-', '--complete', '--secrets'];

describe("a Secret's value", () => {
  it.each([1, 2])('is in no request of sync, check or drift (seed %i)', async (seed) => {
    const { worker, name, run, report } = newCluster();
    const { url, requests } = await startRecorder(worker.url);
    const flags = ['--server', url, '--cluster', name];
    const planted = plantedSecrets(seed, 4);
    expect(planted.filter((object) => !holdsMarker(JSON.stringify(object)))).toEqual([]);
    expect(await run([...sync, ...flags], listOf(...planted.map(applied)))).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('44 stored'),
    });

    const outcomes = async (command: string, manifests: object[]) => {
      const found = await report([command, '-f', '-', ...DEPLOYER, ...flags], listOf(...manifests.filter(isDeployed)));
      return [...new Set(found.objects.map(({ outcome }) => outcome)), ...driftLines(found)];
    };
    expect(await outcomes('check', planted)).toEqual(['unchanged']);
    expect(await outcomes('check', plantedSecrets(seed + 100, 4))).toEqual(['update']);
    expect(await outcomes('drift', planted)).toEqual(['unchanged']);
    expect(driftLines(await report(['drift', ...flags]))).toEqual([]);

    expect(requests.filter((text) => /^POST \S+\/(sync|digest)\n.*planted-0/s.test(text))).toHaveLength(4);
    expect(requests.filter(holdsMarker)).toEqual([]);
  });

  it('that was synced in the clear gives the same digest, with no drift and the same history', async () => {
    const { worker, name, run, report, flags, api } = newCluster();
    const live = plantedSecrets(3, 2).map(applied);
    await worker.sync(name, live, WHOLE);
    const histories = () =>
      Promise.all(
        live.map(async ({ kind, metadata }) => {
          const path = `/history?kind=${kind}&namespace=default&name=${metadata.name}`;
          return (await api.ok('GET', path)).history;
        }),
      );
    const before = await histories();
    // Only Helm's six records lose their content, and two of Argo CD's Secrets gain facts.
    expect((await run([...sync, ...flags], listOf(...live))).stdout).toContain('8 stored, 14 unchanged');
    expect(driftLines(await report(['drift', '--field-manager', 'ci', ...flags]))).toEqual([]);
    expect(await histories()).toEqual(before);
    expect(holdsMarker((await run(['export', ...flags])).stdout)).toBe(false);
  });

  it('is not sent in any form to a Worker of an earlier protocol', async () => {
    const { worker, name, run } = newCluster();
    const { url, requests } = await startRecorder(worker.url, { without: PROTOCOL_HEADER });
    const planted = plantedSecrets(4, 1).slice(0, 1);
    await worker.sync(name, planted.map(applied), WHOLE);
    for (const command of [sync, ['check', '-f', '-', ...DEPLOYER]]) {
      const items = command === sync ? planted.map(applied) : planted;
      expect(await run([...command, '--server', url, '--cluster', name], listOf(...items))).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("deploy this release's Worker first"),
      });
    }
    expect(requests.filter((text) => text.includes('"data"'))).toEqual([]);
  });
});

it("does not forecast that replacing a cluster's Secret removes its facts", async () => {
  const { run, report, flags } = newCluster();
  const secret = clusterSecret('europe', 'https://far.example');
  await run([...sync, ...flags], listOf(applied(secret)));
  const annotations = { 'argocd.argoproj.io/sync-options': 'Replace=true' };
  const replacing = { ...secret, metadata: { ...secret.metadata, annotations } };
  const { objects } = await report(['check', '-f', '-', '--deployer', 'argocd', ...flags], listOf(replacing));
  expect(objects).toMatchObject([{ outcome: 'update' }]);
  expect(JSON.stringify(objects)).not.toContain('fieldgate/facts');
});
