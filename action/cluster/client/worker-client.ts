import { DOCUMENTS, DOCUMENTS_PATH } from '../../../shared/apiserver/meta/document-kinds.ts';
import type { ObjectRef } from '../../../shared/apiserver/meta/object-ref.ts';
import type { DriftQuery } from '../../../shared/drift/drift-report.ts';
import type { Tracking } from '../../../shared/drift/tracking.ts';
import type { ClusterStatus } from '../../../shared/protocol/cluster.ts';
import type { Report } from '../../../shared/release/report/report.ts';
import { batches } from '../../../shared/value/batches.ts';
import { Connection, type ConnectionOptions, TooHeavy, type WorkerRequest } from './connection.ts';

/** Well within the Worker's limits, and few enough that a request ends in seconds even when the Worker paces it. */
export const UPLOAD = { objects: 200, bytes: 4 * 1024 * 1024, requests: 2 } as const;
const FEW_ITEMS = 20;

export function uploadBatches(texts: Iterable<string>): string[][] {
  return batches(texts, UPLOAD.objects, { of: (text) => Buffer.byteLength(text), most: UPLOAD.bytes });
}

/** One cluster in a Worker. WorkerSource reads its objects, and Mirror fills it. */
export class WorkerClient {
  readonly connection: Connection;
  readonly cluster: string;
  /** The cluster's path, under which the Kubernetes API is too. */
  readonly path: string;
  /** Left out, the Worker's own setting holds. */
  readonly staleAfterSeconds: number | undefined;
  /** By route, the most items that are still worth sending at once. */
  readonly #bearable = new Map<string, number>();

  constructor(options: ConnectionOptions & { readonly cluster: string; readonly staleAfterSeconds?: number }) {
    this.staleAfterSeconds = options.staleAfterSeconds;
    this.connection = new Connection(options);
    this.cluster = options.cluster;
    this.path = options.cluster === DOCUMENTS ? DOCUMENTS_PATH : `/clusters/${encodeURIComponent(options.cluster)}`;
  }

  /** Rejects with a 404 Refusal if the cluster has had no write. */
  status(): Promise<ClusterStatus> {
    return this.ask({ method: 'GET', path: '' });
  }

  /** Live objects against their baselines. */
  drift({ fieldManager, deployer, cede, ignore, humanManagers }: Omit<DriftQuery, 'cluster' | 'now'>): Promise<Report> {
    const body = { fieldManager, deployer, cede, ignore, humanManagers, staleAfterSeconds: this.staleAfterSeconds };
    return this.ask({ method: 'POST', path: '/drift', body });
  }

  /** Accepts a deletion as intended. False if the object is not a deleted one. */
  async acknowledge({ group, kind, namespace, name }: ObjectRef): Promise<boolean> {
    const request = { method: 'POST', path: '/acknowledge', body: { group, kind, namespace, name } } as const;
    return (await this.ask<{ acknowledged: boolean }>(request)).acknowledged;
  }

  /** An object's baselines and history. */
  history({ group, kind, namespace, name }: ObjectRef): Promise<Tracking> {
    return this.ask({ method: 'GET', path: '/history', query: { group, kind, namespace, name } });
  }

  /**
   * Sends a batch, in halves for as long as it is too heavy, and gives the answers in order. `send` must be safe to
   * repeat, and pass `divisible` on in its request. It rejects with a TooHeavy only for a single item.
   */
  async inHalves<T, R>(
    route: string,
    items: readonly T[],
    send: (part: readonly T[], divisible: boolean) => Promise<R>,
  ): Promise<R[]> {
    const middle = Math.ceil(items.length / 2);
    if (items.length <= (this.#bearable.get(route) ?? Infinity)) {
      try {
        return [await send(items, items.length > 1)];
      } catch (error) {
        if (!(error instanceof TooHeavy) || items.length <= 1) throw error;
        // A 413, or the failure of a few, may be the fault of one large item.
        if (error.status.code !== 413 && middle >= FEW_ITEMS) this.#bearable.set(route, middle);
      }
    }
    const first = await this.inHalves(route, items.slice(0, middle), send);
    return [...first, ...(await this.inHalves(route, items.slice(middle), send))];
  }

  /** The pages of a route's listing. Each is asked for only once the one before it has been used. */
  async *pages<T extends { readonly continue?: string }>(request: Omit<WorkerRequest, 'method'>): AsyncGenerator<T> {
    let page: T | undefined;
    do {
      page = await this.ask<T>({ ...request, method: 'GET', query: { ...request.query, continue: page?.continue } });
      yield page;
    } while (page.continue);
  }

  /** Calls a route of the cluster. */
  ask<T>(request: WorkerRequest): Promise<T> {
    return this.connection.json({ ...request, path: this.path + request.path });
  }
}
