import type { JsonObject } from '../../../shared/value/json.ts';
import { Refusal, type WorkerRequest } from '../client/connection.ts';
import type { WorkerClient } from '../client/worker-client.ts';
import { APPLY_PATCH, KubeRefusal, type KubeServer } from './kube-api.ts';

/** The Kubernetes API of a cluster in the Worker. */
export function workerServer(client: WorkerClient): KubeServer {
  const send = async (request: WorkerRequest): Promise<JsonObject> => {
    try {
      return (await client.connection.send({ ...request, path: client.path + request.path })).body;
    } catch (error) {
      throw error instanceof Refusal && error.status.code !== 401 ? new KubeRefusal(error.status) : error;
    }
  };
  return {
    get: (path) => send({ method: 'GET', path }),
    // Only an apply is safe to repeat.
    patch: (path, patch, query) =>
      send({ method: 'PATCH', path, query, ...patch, once: patch.contentType !== APPLY_PATCH }),
  };
}
