import { expect } from 'vitest';
import { fieldgate } from '../support/cli.ts';
import { type KubeApiServer, toolPath } from '../support/kube-apiserver.ts';
import type { TestWorker } from '../support/worker.ts';

/** Syncs a whole cluster through kubectl, and gives the flags that read its mirror. */
export async function mirror(kube: KubeApiServer, worker: TestWorker, cluster: string, ...flags: string[]) {
  const source = ['--server', worker.url, '--cluster', cluster];
  const env = { ...worker.env, PATH: toolPath() };
  const { status, stderr } = await fieldgate(['sync', '--kubeconfig', kube.kubeconfig, ...source, ...flags], { env });
  expect(status, stderr).toBe(0);
  return source;
}
