import { resolve } from 'node:path';
import { applyManifests, type ApplyResult } from '../apply/apply-manifests.ts';
import { CannotRun } from '../cannot-run.ts';
import { applyDocuments } from '../documents/apply.ts';
import { NO_WORKER } from '../documents/client.ts';
import { type KubeServer, withKubeApi } from '../kube/kube-api.ts';
import { workerServer } from '../kube/worker-server.ts';
import { openWorker, type WorkerOptions } from '../live/sources.ts';
import type { InputOptions } from '../manifests/input.ts';
import { loadInput } from '../manifests/load-input.ts';

export interface ApplyOptions extends InputOptions, WorkerOptions {
  readonly kubeconfig?: string;
  readonly dryRun?: boolean;
}

/** Applies manifests to a standalone cluster or a real one, and documents to the Worker. Each result is told as soon as it is known. */
export async function apply(options: ApplyOptions, onResult: (result: ApplyResult) => void): Promise<void> {
  const { cwd, server, kubeconfig, dryRun = false } = options;
  if ((server === undefined) === (kubeconfig === undefined)) {
    throw new CannotRun('give exactly one place to apply to: --server URL or --kubeconfig FILE');
  }
  const { clusters, documents, unmapped } = await loadInput(options);
  if (unmapped[0]) throw new CannotRun(`${unmapped[0].file ?? 'a manifest'}: ${unmapped[0].reason}`);
  if (clusters.length > 1) throw new CannotRun('the configuration names several clusters: choose one with --cluster');
  if (documents.length > 0 && server === undefined) throw new CannotRun(NO_WORKER);

  for (const { cluster, targets } of clusters) {
    const applyTo = async (destination: KubeServer): Promise<void> => {
      for await (const result of applyManifests(targets, destination, dryRun)) onResult(result);
    };
    if (kubeconfig !== undefined) await withKubeApi(resolve(cwd, kubeconfig), 'write', applyTo);
    else await applyTo(workerServer(await openWorker({ ...options, cluster })));
  }
  if (documents.length > 0) for await (const result of applyDocuments(documents, options)) onResult(result);
}
