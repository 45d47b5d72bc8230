import { resolve } from 'node:path';
import type { ClusterList } from '../../../shared/protocol/access.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import { keptIn } from '../../../shared/value/grouping.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import type { TokenProvider } from '../client/connection.ts';
import { WorkerClient } from '../client/worker-client.ts';
import { WorkerSource } from '../client/worker-source.ts';
import type { WebhookCaller } from '../webhooks/webhook-caller.ts';

export interface WorkerOptions {
  readonly server?: string;
  readonly cluster?: string;
  readonly token?: string | TokenProvider;
}

/** Where live objects come from: exactly one of `server`, `live` and `kubeconfig`. */
export interface SourceOptions extends WorkerOptions {
  readonly cwd: string;
  readonly live?: string;
  /** The `live` file is the whole cluster. */
  readonly complete?: boolean;
  /** The Kubernetes version that the `live` file was taken from. */
  readonly kubeVersion?: string;
  readonly kubeconfig?: string;
  readonly askWebhooks?: boolean;
}

export interface LiveSources {
  /** A Worker serves any cluster that it is asked for; a file or a kubeconfig is the same one whatever its name. */
  open(cluster: string | undefined, staleAfterSeconds?: number): Promise<LiveSource>;
  /** The clusters in the Worker that the token can read. A file or a kubeconfig has none. */
  mirrors(): Promise<ClusterList>;
}

/** A file or kubectl is opened at once, so that it gets ready while `work` reads manifests. */
export async function withLiveSources<T>(
  options: SourceOptions,
  work: (sources: LiveSources) => Promise<T>,
): Promise<T> {
  const { cwd, server, live, kubeconfig, askWebhooks } = options;
  if ([server, live, kubeconfig].filter((value) => value !== undefined).length !== 1) {
    throw new CannotRun('give exactly one source of live objects: --server URL, --live FILE or --kubeconfig FILE');
  }
  if (live !== undefined) {
    if (askWebhooks) throw new CannotRun('webhooks cannot be asked with a --live file: give --kubeconfig or --server');
    const snapshot = import('./dump.ts').then(({ readDump }) => readDump(live, options));
    const open: LiveSources['open'] = async (_, seconds) =>
      seconds === undefined ? snapshot : (await snapshot).staleAfter(seconds);
    return withOpening(open, work);
  }
  if (kubeconfig !== undefined) {
    const api = import('../kube/kube-api.ts').then(({ KubeApi }) => KubeApi.open(resolve(cwd, kubeconfig)));
    let caller: WebhookCaller | undefined;
    const source = api.then(async (opened) => {
      if (askWebhooks)
        caller = (await import('../webhooks/webhook-caller.ts')).callerFromOutside(opened, resolve(cwd, kubeconfig));
      return new (await import('./cluster-source.ts')).ClusterSource(opened, caller?.askAll);
    });
    try {
      return await withOpening(() => source, work);
    } finally {
      caller?.close();
      (await api.catch(() => undefined))?.close();
    }
  }
  // All who read a mirror share one source, so that the age of the data is that of the oldest answer.
  const opened = new Map<string | undefined, Promise<LiveSource>>();
  return work({
    open: (cluster = options.cluster, staleAfterSeconds) =>
      keptIn(
        opened,
        cluster,
        async () => new WorkerSource(openWorker({ ...options, cluster }, staleAfterSeconds), askWebhooks),
      ),
    async mirrors() {
      // The list belongs to no cluster, so any name serves.
      const { connection } = openWorker({ ...options, cluster: '*' });
      return connection.json<ClusterList>({ method: 'GET', path: '/clusters' });
    },
  });
}

export function openWorker({ server, cluster, token }: WorkerOptions, staleAfterSeconds?: number): WorkerClient {
  if (!server) throw new CannotRun("give the Worker's address with --server");
  if (!cluster) throw new CannotRun('--server needs --cluster, the name of the cluster in the Worker');
  if (!token) throw new CannotRun('--server needs a token: set FIELDGATE_TOKEN');
  return new WorkerClient({ server, cluster, token, staleAfterSeconds });
}

/** A source that cannot be opened is an error even if no manifest turns out to need it. */
async function withOpening<T>(open: LiveSources['open'], work: (sources: LiveSources) => Promise<T>): Promise<T> {
  const [result, opened] = await Promise.allSettled([
    work({ open, mirrors: async () => ({ clusters: [] }) }),
    open(undefined),
  ]);
  if (result.status === 'rejected') throw result.reason;
  if (opened.status === 'rejected') throw opened.reason;
  return result.value;
}
