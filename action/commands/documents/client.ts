import { type DocumentRef, DOCUMENTS, PLURALS } from '../../../shared/apiserver/meta/document-kinds.ts';
import { withoutPointers } from '../../../shared/documents/document.ts';
import type { Lookup } from '../../../shared/release/live/live-source.ts';
import type { JsonObject } from '../../../shared/value/json.ts';
import { Refusal, type WorkerRequest } from '../../cluster/client/connection.ts';
import type { WorkerClient } from '../../cluster/client/worker-client.ts';
import { openWorker, type WorkerOptions } from '../../cluster/live/sources.ts';

export const NO_WORKER = 'apps, databases and stacks are kept in a Worker: give --server';

/** The apps, databases and stacks of a Worker. */
export class DocumentClient {
  readonly worker: WorkerClient;

  constructor(options: WorkerOptions) {
    this.worker = openWorker({ ...options, cluster: DOCUMENTS });
  }

  /** With Kubernetes' managedFields, which the engine reads. */
  async lookUp(ref: DocumentRef): Promise<Lookup> {
    try {
      return { state: 'present', object: withoutPointers(await this.send(ref, { method: 'GET' })) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { code, message, details } = error.status;
      // A 404 that does not name the document is about the route, and proves nothing.
      if (code === 404 && details?.name === ref.name) return { state: 'absent' };
      if (code === 403) return { state: 'unknown', cause: 'forbidden', reason: message };
      throw error;
    }
  }

  send({ kind, name }: DocumentRef, request: Omit<WorkerRequest, 'path'>): Promise<JsonObject> {
    return this.worker.ask<JsonObject>({ ...request, path: `/${PLURALS[kind]}/${encodeURIComponent(name)}` });
  }
}
