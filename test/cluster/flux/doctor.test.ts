import { expect, test } from 'vitest';
import { fieldgate } from '../../support/cli.ts';
import { kustomization, URL } from '../../support/flux.ts';
import { toolPath } from '../../support/kube-apiserver.ts';
import { useMirror } from '../../support/storefront.ts';
import { core } from '../../support/world.ts';
import { Fleet, useFleets } from './fleet.ts';

useFleets();
const mirror = useMirror();

test('a variable from a Secret is no fault of the set-up, and no drift, but a hot-fix behind a suspension is', async () => {
  const postBuild = { substituteFrom: [{ kind: 'Secret', name: 'vars' }] };
  const files = {
    'cluster/web.yaml': kustomization('web', { postBuild }),
    'web/map.yaml': core('ConfigMap', 'web', { data: { host: 'web.${DOMAIN}' } }),
  };
  const fleet = new Fleet(files, [core('Secret', 'vars', { stringData: { DOMAIN: 'hidden.example' } })]);
  await fleet.deploy();
  await mirror.run(['sync', '--kubeconfig', fleet.cluster.kube.kubeconfig, '--cluster', 'fleet']);
  const { server, token } = mirror.inputs;
  const ask = (command: string) =>
    fieldgate([command, '--server', server, '--cluster', 'fleet', '--repository', URL], {
      cwd: fleet.repository.folder,
      env: { FIELDGATE_TOKEN: token, PATH: toolPath() },
    });

  const { stdout } = await ask('doctor');
  expect(stdout).toMatch(/ok +fleet: Kustomization default\/web: 1 object/);
  expect(stdout).toMatch(/ok +fleet: manifests: 2 objects, none unknown/);
  expect(stdout).not.toContain('hidden.example');
  expect(await ask('drift')).toMatchObject({ status: 0 });

  await fleet.cluster.patch(kustomization('web'), { spec: { suspend: true } }, 'flux');
  await fleet.cluster.kube.kubectl(['label', 'configmap/web', 'hot=fix']);
  await mirror.run(['sync', '--kubeconfig', fleet.cluster.kube.kubeconfig, '--cluster', 'fleet']);
  expect((await ask('doctor')).stdout).toMatch(/fleet: Kustomization default\/web: suspended; 1 object, 1 with drift/);
  expect(await ask('drift')).toMatchObject({ status: 1, stdout: expect.stringContaining('default/web is resumed') });
});
