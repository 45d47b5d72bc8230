import { describeRef, type GroupKind, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { ApiStructure, ServerInfo } from '../../../shared/apiserver/schema/server.ts';
import { LIMITS } from '../../../shared/limits.ts';
import type { ServerReceipt, ServerRecord } from '../../../shared/protocol/server.ts';
import type {
  Deletion,
  Doubted,
  Mark,
  StoredVersion,
  SyncCounts,
  SyncRequest,
  SyncResult,
  VersionsPage,
} from '../../../shared/protocol/sync.ts';
import type { Coverage } from '../../../shared/release/live/coverage.ts';
import type { NodeLoad } from '../../../shared/release/live/node-load.ts';
import { hasArgoCdFacts, withArgoCdFacts } from '../../../shared/tools/argocd/repository-secret.ts';
import { batches, mapConcurrently } from '../../../shared/value/batches.ts';
import { exceedsNesting, stringifyJson } from '../../../shared/value/json-text.ts';
import { type JsonObject, stringIn } from '../../../shared/value/json.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { Refusal, TooHeavy } from './connection.ts';
import { withoutRecord } from './helm-record.ts';
import { prehashed } from './prehash.ts';
import { UPLOAD, uploadBatches, type WorkerClient } from './worker-client.ts';

/** The Worker no longer has the data that this sync started from. Start again with a new Mirror. */
export class MirrorLost extends CannotRun {}

/** Where objects come from, and how old they are. */
export type Provenance = Pick<SyncRequest, 'source' | 'ageSeconds'>;

export interface UploadOptions extends Provenance {
  /** Told how many more objects have been dealt with. */
  readonly onProgress?: (count: number) => void;
}

/** One sync's dealings with a mirror. Every call takes any number of objects, and is safe to repeat. */
export class Mirror {
  /** Of all calls so far. */
  readonly counts: SyncCounts = { stored: 0, unchanged: 0, deleted: 0, ignored: 0 };
  /** The uid of kube-system in the cluster that is being read. Every request names it. */
  clusterUid: string | undefined;
  /** As it was when `versions` was last asked. */
  coverage: Coverage = { listings: [] };
  readonly #client: WorkerClient;
  readonly #signal: AbortSignal | undefined;
  readonly #onNote: ((text: string) => void) | undefined;
  #mark: Mark | undefined;
  /** The mirror's sequence when `versions` was first asked. */
  #startedAt: number | undefined;
  #disturbedAt = 0;

  constructor(
    client: WorkerClient,
    { signal, onNote }: { signal?: AbortSignal; onNote?: (text: string) => void } = {},
  ) {
    this.#client = client;
    this.#signal = signal;
    this.#onNote = onNote;
  }

  /** Whether a dump, or anything else that is not the cluster's own word, has changed the mirror since this began. */
  get isDisturbed(): boolean {
    return this.#disturbedAt > (this.#startedAt ?? 0);
  }

  /** What the mirror holds, of one kind or of all. Ask before listing the cluster. */
  async versions(kind?: GroupKind): Promise<StoredVersion[]> {
    const pages: (readonly StoredVersion[])[] = [];
    const request = { path: '/sync', query: { group: kind?.group, kind: kind?.kind }, signal: this.#signal };
    for await (const page of this.#client.pages<VersionsPage>(request)) {
      if (this.#mark && this.#mark.epoch !== page.mark?.epoch) throw this.#lost();
      this.#mark = page.mark;
      this.#startedAt ??= page.mark?.sequence ?? 0;
      this.coverage = page.coverage ?? this.coverage;
      pages.push(page.versions);
    }
    return pages.flat();
  }

  /** An object that the Worker cannot take is noted there as unknown, and holds up no other. */
  async upload(objects: readonly JsonObject[], { onProgress, ...provenance }: UploadOptions = {}): Promise<void> {
    const byText = new Map<string, JsonObject>();
    const described = objects
      .map(withoutRecord)
      .map((object) => (hasArgoCdFacts(object) ? withArgoCdFacts(object) : object));
    for (const object of await prehashed(described, this.#client, { route: '/sync', signal: this.#signal })) {
      if (!exceedsNesting(object, LIMITS.nesting)) byText.set(stringifyJson(object), object);
      else await this.#giveUpOn(object, `its nesting is deeper than the limit of ${LIMITS.nesting} levels`, provenance);
    }
    const send = async (batch: readonly string[], divisible: boolean): Promise<void> => {
      try {
        await this.#send(provenance, batch, divisible);
      } catch (error) {
        if (!isUnstorable(error) || (divisible && error instanceof TooHeavy)) throw error;
        if (!divisible) return this.#giveUpOn(byText.get(batch.join()) ?? {}, error.status.message, provenance);
        for (const half of batches(batch, Math.ceil(batch.length / 2)))
          await this.#client.inHalves('/sync', half, send);
      }
    };
    await mapConcurrently(uploadBatches(byText.keys()), UPLOAD.requests, async (batch) => {
      await this.#client.inHalves('/sync', batch, send);
      onProgress?.(batch.length);
    });
  }

  async doubt(objects: readonly Doubted[], provenance: Provenance = {}): Promise<void> {
    for (const doubted of batches(objects, UPLOAD.objects)) await this.#send({ ...provenance, doubted });
  }

  async remove(deletions: readonly Deletion[], provenance: Provenance = {}): Promise<void> {
    const send = (deleted: readonly Deletion[], divisible: boolean): Promise<void> =>
      this.#send({ ...provenance, deleted }, [], divisible);
    const nameable = deletions.filter(isNameable);
    for (const batch of batches(nameable, UPLOAD.objects)) await this.#client.inHalves('/sync', batch, send);
  }

  /** Claims coverage, or renews it. With no claims, it only checks that this is the mirror's cluster. */
  async claimCoverage(claims: Pick<SyncRequest, 'listings' | 'completeAgeSeconds' | 'source'>): Promise<void> {
    await this.#send(claims);
  }

  /** Records the cluster's API server. Answers with the API versions whose structure the mirror still wants. */
  async recordServer(server: ServerInfo, structures: readonly ApiStructure[] = []): Promise<readonly string[]> {
    const body: ServerRecord = { server, structures, mark: this.#mark, clusterUid: this.clusterUid };
    const request = { method: 'PUT', path: '/server', body, signal: this.#signal } as const;
    try {
      return (await this.#client.ask<ServerReceipt>(request)).wanted;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status.code === 410) throw this.#lost();
      if (![400, 403, 413].includes(error.status.code)) throw error;
      const why = error.status.message;
      this.#onNote?.(`the mirror does not learn of Kubernetes ${server.version.gitVersion} and its kinds: ${why}`);
      return [];
    }
  }

  /** Records what the Nodes hold. Answers with the Worker's reason if it will not have that. */
  async recordLoad(load: NodeLoad, ageSeconds = 0): Promise<string | undefined> {
    const body = { load, ageSeconds, mark: this.#mark, clusterUid: this.clusterUid };
    try {
      await this.#client.ask({ method: 'PUT', path: '/node-load', body, signal: this.#signal });
      return undefined;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status.code === 410) throw this.#lost();
      if (![400, 403, 413].includes(error.status.code)) throw error;
      return error.status.message;
    }
  }

  async #giveUpOn(object: JsonObject, why: string, provenance: Provenance): Promise<void> {
    const version = versionOf(object);
    const doubt = { cause: 'unstorable', reason: `the Worker cannot store it: ${why}` } as const;
    if (isNameable(version)) await this.doubt([{ ...version, doubt }], provenance);
    this.#onNote?.(`${describeRef(version)} is unknown in reports, since ${doubt.reason}`);
  }

  async #send(request: SyncRequest, items: readonly string[] = [], divisible = false): Promise<void> {
    // A listing that began before the mirror existed is not known to be later than any mark.
    const source = request.source === 'listing' && !this.#startedAt ? 'watch' : request.source;
    const rest = stringifyJson({ kind: 'List', ...request, source, mark: this.#mark, clusterUid: this.clusterUid });
    const body = `{"items":[${items.join(',')}],${rest.slice(1)}`;
    const result = await this.#client
      .ask<SyncResult>({ method: 'POST', path: '/sync', body, divisible, signal: this.#signal })
      .catch((error: unknown) => {
        throw error instanceof Refusal && error.status.code === 410 ? this.#lost() : error;
      });
    this.#mark ??= result.mark;
    if (this.#mark.epoch !== result.mark.epoch) throw this.#lost();
    this.#disturbedAt = Math.max(this.#disturbedAt, result.disturbedAt ?? 0);
    if (request.doubted) return;
    for (const key of ['stored', 'unchanged', 'deleted', 'ignored'] as const) this.counts[key] += result[key];
  }

  #lost(): MirrorLost {
    return new MirrorLost(`cluster "${this.#client.cluster}" was deleted from the Worker during the sync: sync again`);
  }
}

export function versionOf(object: JsonObject): StoredVersion {
  return {
    ...refOf(object),
    apiVersion: stringIn(object, 'apiVersion') ?? '',
    uid: stringIn(object, 'metadata', 'uid'),
    resourceVersion: stringIn(object, 'metadata', 'resourceVersion'),
  };
}

/** RBAC allows names that the Worker does not. It refuses every question about one too, so none is taken for absent. */
function isNameable({ name }: Deletion): boolean {
  return name.length <= LIMITS.nameLength && !/[\p{Cc}\p{Cs}]/u.test(name);
}

/** The Worker refused an object for what it holds, such as its size. */
function isUnstorable(error: unknown): error is Refusal {
  return error instanceof TooHeavy || (error instanceof Refusal && [400, 422].includes(error.status.code));
}
