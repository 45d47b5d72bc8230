import { expect, test } from 'vitest';
import { memoryTree } from '../../../action/system/files/memory-tree.ts';
import { readOverlay } from '../../../action/render/kustomize/overlay.ts';

function read(kustomization: object) {
  const files = new Map([['apps/a/kustomization.yaml', Buffer.from(JSON.stringify(kustomization))]]);
  return readOverlay(memoryTree('/fleet', files), '/fleet/apps/a/kustomization.yaml');
}

test.each([
  { patches: [{ path: '/patch.yaml' }], resources: ['map.yaml'] },
  { resources: ['/base', 'map.yaml'] },
  { helmCharts: [{ name: '..' }], secretGenerator: [{ files: ['map.yaml'] }] },
  { transformers: ['{broken', 'map.yaml'] },
])('a file that is named after a fault is still an input: %j', async (kustomization) => {
  const { error, inputs } = await read(kustomization);
  expect(error).toBeDefined();
  expect(inputs).toContain('/fleet/apps/a/map.yaml');
});

test.each([
  (up: string) => ({ resources: [`${up}fleet/map.yaml`] }),
  (up: string) => ({ helmGlobals: { chartHome: `${up}fleet` }, helmCharts: [{ name: 'web' }] }),
])('a path may go up to the top of the disk, and no further (%#)', async (naming) => {
  expect((await read(naming('../../../'))).error).toBeUndefined();
  expect((await read(naming('../../../../'))).error?.message).toContain('outside the repository');
});
