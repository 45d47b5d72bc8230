import { isDocument } from '../../../shared/apiserver/meta/document-kinds.ts';
import type { LiveSource, Lookup } from '../../../shared/release/live/live-source.ts';
import type { Report } from '../../../shared/release/report/report.ts';
import { mapConcurrently } from '../../../shared/value/batches.ts';
import type { WorkerClient } from '../../cluster/client/worker-client.ts';
import type { WorkerOptions } from '../../cluster/live/sources.ts';
import { DocumentClient, NO_WORKER } from './client.ts';

const READS_AT_ONCE = 8;
const WITHOUT_WORKER: Lookup = { state: 'unknown', cause: 'uncovered', reason: NO_WORKER };

/** Reports on the Worker's apps, databases and stacks. Without a Worker none is known, and the report has no source. */
export async function withDocuments(
  options: WorkerOptions,
  report: (source: LiveSource, worker?: WorkerClient) => Promise<Report>,
): Promise<Report> {
  const client = options.server === undefined ? undefined : new DocumentClient(options);
  const source: LiveSource = {
    definitions: async (kinds) => kinds.map(() => WITHOUT_WORKER),
    read: (refs) =>
      mapConcurrently(refs, READS_AT_ONCE, async (ref) =>
        client && isDocument(ref) ? client.lookUp(ref) : WITHOUT_WORKER,
      ),
    list: async () => [],
    age: async () => ({ source: 'standalone' }),
  };
  const found = await report(source, client?.worker);
  return client ? found : { ...found, sources: [] };
}
