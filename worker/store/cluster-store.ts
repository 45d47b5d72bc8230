import {
  CRD,
  NAMESPACE,
  namespaceRef,
  type ObjectRef,
  SECRET,
  sameKind,
} from '../../shared/apiserver/meta/object-ref.ts';
import type { BuiltInKinds } from '../../shared/apiserver/kinds/built-in.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { ApiError, badRequest, noSuchRoute } from '../../shared/apiserver/meta/status.ts';
import { dryRun as throughAdmission } from '../../shared/cluster/admission/dry-run.ts';
import { rulesAlone } from '../../shared/cluster/admission/expressions.ts';
import type { LiveSource } from '../../shared/release/live/live-source.ts';
import { write } from '../../shared/apiserver/api/write.ts';
import {
  type Admit,
  timestamp,
  type WriteRequest,
  type WriteResult,
} from '../../shared/apiserver/meta/write-request.ts';
import { LIMITS } from '../../shared/limits.ts';
import { digestWrite } from '../../shared/release/secret/digest-write.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { parseStored } from '../../shared/value/json-text.ts';
import type { Env } from '../platform/env.ts';
import { CatalogClient } from './catalog-client.ts';
import { type Definition, definitionIn, NEWEST_TYPES, outlinesOf, serverIn, typesWith } from './defined-types.ts';
import { secretMac } from './digests.ts';
import { admitCreation, admitDeletion, systemNamespace, withSystemNamespaces } from './namespaces.ts';
import type { Found, Head, Presence, Selection } from './records.ts';
import { requireMode } from './refusals.ts';
import type { Resource, WriteAnswer } from './resource.ts';
import { askResource } from './resource-client.ts';
import { objectOf } from './state.ts';
import { DryRunCatalog } from './dry-run-catalog.ts';

export interface Listed {
  /** The catalog's sequence, from which a watch can go on. */
  readonly resourceVersion: string;
  /** As stored, in order of namespace and name. They are fetched a page at a time, so stop when you have enough. */
  readonly objects: AsyncIterable<JsonObject>;
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  /** As stored; after a deletion, its last state. */
  readonly object: JsonObject;
  /** What a `MODIFIED` object was before. */
  readonly previous?: JsonObject;
  /** Where a watch that has seen this event goes on from. */
  readonly resourceVersion: string;
}

export interface WatchBatch {
  readonly events: readonly WatchEvent[];
  /** How far the watch has come, even if no event was for it. */
  readonly resourceVersion: string;
}

/** The server decodes and merges a request before it looks at the Namespace, and validates it after. */
const BEFORE_ADMISSION: ReadonlySet<number> = new Set([400, 500]);

/** One cluster's objects, as the Kubernetes routes need them. Make one for each request. It checks no access. */
export class ClusterStore {
  /** Grows when an answer rests on data that is uncovered or stale. Send these with errors too. */
  readonly warnings: string[] = [];
  readonly #catalog: CatalogClient;
  readonly #definitions = new Map<ResourceType, Definition | undefined>();

  constructor(env: Env, cluster: string) {
    this.#catalog = new CatalogClient(env, cluster);
  }

  /**
   * A type of the newest Kubernetes costs no call, and is held against the cluster's own in a write. Any other
   * costs a single call, once this isolate has its CRD or the record of the server.
   */
  async typeOf(group: string, version: string, plural: string): Promise<ResourceType | undefined> {
    const newest = NEWEST_TYPES.byPlural(group, version, plural);
    if (newest) return newest;
    const wanted = [{ ...CRD, namespace: '', name: `${plural}.${group}` }];
    const { head, found } = await this.#catalog.read({ wanted, parts: [] });
    const builtIn = (await typesWith(this.#catalog, serverIn(head))).byPlural(group, version, plural);
    const definition = definitionIn(head, found[0]?.entry);
    if (builtIn && !(definition && builtIn.builtIn?.isUnknown)) return builtIn;
    const type = definition && (await typesWith(this.#catalog, definition)).byPlural(group, version, plural);
    if (type) this.#definitions.set(type, definition);
    if (head) this.#warnOf(found[0]?.presence);
    return type;
  }

  /** The kinds that the cluster has without CRDs. */
  async builtInKinds(): Promise<BuiltInKinds> {
    const { head } = await this.#catalog.read({ wanted: [], parts: [] });
    return (await typesWith(this.#catalog, serverIn(head))).builtIn;
  }

  /** Every CRD, for discovery: their schemas are left out. */
  definitions(): Promise<JsonObject[]> {
    return outlinesOf(this.#catalog);
  }

  /** As stored. */
  async get(ref: ObjectRef): Promise<JsonObject | undefined> {
    const [found] = (await this.#catalog.read({ wanted: [ref], parts: ['object'] })).found;
    return this.#objectIn(ref, found);
  }

  /** `after` is the last object of the page before. */
  async list(selection: Selection, after?: Pick<ObjectRef, 'namespace' | 'name'>): Promise<Listed> {
    const start = after && { ...selection, namespace: after.namespace, name: after.name };
    const { head, presence, found } = await this.#catalog.scan({ selection, after: start, parts: ['object'] });
    this.#warnOf(presence);
    async function* stored(): AsyncGenerator<JsonObject> {
      for await (const { object } of found) if (object !== undefined) yield parseStored(object);
    }
    const objects = sameKind(selection, NAMESPACE) ? withSystemNamespaces(stored(), after?.name) : stored();
    return { resourceVersion: String(head?.sequence ?? 0), objects };
  }

  /**
   * The changes after `resourceVersion`, waiting up to `waitMs` for one. Each is one call to the catalog, so bound
   * their number in a request. Throws a 410 if the version is too old, or is none of this catalog's.
   */
  async watch(selection: Partial<Selection>, resourceVersion: string, waitMs: number): Promise<WatchBatch> {
    const batch = await this.#catalog.ask((catalog) => catalog.changes(selection, Number(resourceVersion), waitMs));
    return {
      resourceVersion: String(batch.sequence),
      events: batch.changes.map(({ type, object, previous, sequence }) => ({
        type,
        object: parseStored(object),
        ...(previous !== undefined && { previous: parseStored(previous) }),
        resourceVersion: String(sequence),
      })),
    };
  }

  /**
   * The API server's whole write. A Secret's values are digested first. A dry run on a mirror goes through admission,
   * which reads the objects that decide from the source that `visible` makes.
   */
  async write(
    asked: ResourceType,
    raw: WriteRequest,
    { dryRun, visible }: { dryRun: boolean; visible?: (catalog: CatalogClient) => LiveSource },
  ): Promise<WriteAnswer> {
    const { env, cluster } = this.#catalog;
    const ref = { group: asked.group, kind: asked.kind, namespace: raw.namespace, name: raw.name };
    if (ref.name.length > LIMITS.nameLength)
      throw badRequest(`the name is longer than the limit of ${LIMITS.nameLength}`);
    const request = sameKind(asked, SECRET) ? await digestWrite(raw, await secretMac(env, ref)) : raw;
    const wanted = ref.namespace ? [ref, namespaceRef(ref.namespace)] : [ref];
    const rehearsing = dryRun ? new DryRunCatalog(env, cluster) : undefined;
    const { head, found } = await (rehearsing?.begin(wanted) ??
      this.#catalog.readAll({ wanted, parts: ['object'], assume: 'standalone' }));
    if (!dryRun) requireMode(cluster, head, 'standalone');
    const type = asked.definition ? asked : await this.#serversOwn(asked, head);
    if (request.verb === 'delete') admitDeletion(ref);
    const isAdmitted = head?.mode === 'mirror' && !request.subresource;
    if (rehearsing) return this.#trial(type, ref, request, found, isAdmitted ? visible?.(rehearsing) : undefined);
    // Trying it here keeps a refusal from leaving a Durable Object, or a cluster, behind.
    if (!found[0]?.entry?.exists || request.verb === 'create') await this.#trial(type, ref, request, found);
    return this.#commit(head, ref, type, request);
  }

  /** A built-in kind as the cluster serves it. */
  async #serversOwn({ apiVersion, kind }: ResourceType, head: Head | undefined): Promise<ResourceType> {
    const type = (await typesWith(this.#catalog, serverIn(head))).byKind(apiVersion, kind);
    if (!type) throw noSuchRoute();
    return type;
  }

  async #trial(
    type: ResourceType,
    ref: ObjectRef,
    request: WriteRequest,
    [found, namespace]: readonly Found[],
    deciding?: LiveSource,
  ): Promise<WriteAnswer> {
    const live = this.#objectIn(ref, found);
    const admit = (): void => {
      if (!namespace || !(request.verb === 'create' || (request.verb === 'apply' && !live && !request.subresource)))
        return;
      if (!systemNamespace(namespaceRef(ref.namespace))) this.#warnOf(namespace.presence);
      admitCreation(type, ref, namespace);
    };
    const stamps = { now: timestamp(Date.now()), uid: crypto.randomUUID() };
    const send = (plugins: Admit, served = type): WriteResult =>
      write(served, live, request, { ...stamps, admit: plugins });
    let answer: WriteAnswer;
    try {
      answer = deciding
        ? await throughAdmission(deciding, {
            type,
            ref,
            old: live,
            isDeletion: request.verb === 'delete',
            manager: request.manager,
            now: stamps.now,
            send,
          })
        : send(await rulesAlone(type, (message) => this.warnings.push(message)));
    } catch (error) {
      if (error instanceof ApiError && !BEFORE_ADMISSION.has(error.status.code)) admit();
      throw error;
    }
    admit();
    return answer;
  }

  async #commit(
    head: Head | undefined,
    ref: ObjectRef,
    type: ResourceType,
    request: WriteRequest,
  ): Promise<WriteAnswer> {
    const { env, cluster } = this.#catalog;
    const { epoch } = head ?? (await this.#catalog.ask((catalog) => catalog.claim(cluster, 'standalone')));
    const address = { cluster, epoch, ref };
    const order = { apiVersion: type.apiVersion, definition: this.#definitions.get(type), request };
    const answer = await askResource(env, address, (resource: Resource) => resource.write(address, order), {
      idempotent: false,
    });
    if (answer.outcome === 'deleted' && (sameKind(ref, CRD) || sameKind(ref, NAMESPACE))) {
      await this.#catalog.ask((catalog) => catalog.collectGarbage());
    }
    return answer;
  }

  #objectIn(ref: ObjectRef, found: Found | undefined): JsonObject | undefined {
    this.#warnOf(found?.presence);
    return objectOf(found) ?? systemNamespace(ref);
  }

  #warnOf(presence: Presence | undefined): void {
    if (presence && 'reason' in presence) this.warnings.push(presence.reason);
  }
}
