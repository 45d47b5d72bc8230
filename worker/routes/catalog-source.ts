import {
  CRD,
  describeRef,
  type GroupKind,
  type ObjectRef,
  refKey,
  refOf,
} from '../../shared/apiserver/meta/object-ref.ts';
import { tooLarge } from '../../shared/apiserver/meta/status.ts';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import type { ApiStructure, ServerInfo } from '../../shared/apiserver/schema/server.ts';
import { NODE } from '../../shared/cluster/admission/kinds.ts';
import { LIMITS } from '../../shared/limits.ts';
import { describeScope, secondsBetween, WHOLE_LISTING } from '../../shared/release/live/coverage.ts';
import type { DataAge, LiveSource, Lookup } from '../../shared/release/live/live-source.ts';
import { sharingListings } from '../../shared/release/live/shared-listings.ts';
import type { AskWebhooks } from '../../shared/release/live/webhook-question.ts';
import type { NodeLoad } from '../../shared/release/live/node-load.ts';
import { withDefinitions } from '../../shared/release/live/with-definitions.ts';
import { mapConcurrently } from '../../shared/value/batches.ts';
import { parseStored } from '../../shared/value/json-text.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { countJsonNodes } from '../../shared/value/size.ts';
import type { Caller } from '../access/caller.ts';
import { weightOf } from '../http/memory.ts';
import type { CatalogClient } from '../store/catalog-client.ts';
import type { ReadQuery } from '../store/catalog-reader.ts';
import { outlinesOf, parsedStructures } from '../store/defined-types.ts';
import { atTheDoor } from '../store/digests.ts';
import type { Found, Head } from '../store/records.ts';
import { askAgent } from './ask-agent.ts';

type Wanted = ReadQuery['wanted'][number];

/** One request may call the catalog 1,000 times, and a plan lists some twenty kinds. */
const NARROW_LISTINGS = 30;

/** A cluster as one caller may see it. */
export class CatalogSource implements LiveSource {
  readonly list = sharingListings((kind, namespace) => this.#list(kind, namespace), NARROW_LISTINGS);
  asksWebhooks = true;
  #head: Head | undefined;
  #characters = 0;

  /** `nodes`: how many the request holds already. */
  constructor(
    protected readonly catalog: CatalogClient,
    private readonly caller: Caller,
    private nodes = 0,
  ) {}

  /** Known after the first read. */
  get askWebhooks(): AskWebhooks | undefined {
    if (!this.asksWebhooks || !this.catalog.hasAgent) return undefined;
    return (questions) => askAgent(this.catalog, this.caller, questions);
  }

  /** One call's worth of answers, as text. The catalog is not even asked about an object that is out of reach. */
  async page(wanted: readonly Wanted[]): Promise<Found[]> {
    const { cluster } = this.catalog;
    const refusals = wanted.map((each) => ('name' in each ? this.#unreadable(each) : undefined));
    const asked = wanted.filter((_, index) => !refusals[index]);
    const { head, found } = await this.catalog.read({ wanted: asked, parts: ['object'] });
    this.#head = head;
    const answers = found.values();
    const page: Found[] = [];
    for (const [index, each] of wanted.entries()) {
      const next: Found | undefined = refusals[index] ?? answers.next().value;
      if (!next) break;
      if (!('name' in each)) page.push(this.#visibleDefinition(each.definitionOf, next));
      else if (refusals[index] || next.presence.state === 'skipped' || this.caller.mayDryRun(cluster, each))
        page.push(next);
      else page.push(forbidden(this.caller.refusal('secrets', describeRef(each)).message));
    }
    return page;
  }

  definitions(kinds: readonly GroupKind[]): Promise<Lookup[]> {
    return this.#lookups(kinds.map(({ group, kind }) => ({ definitionOf: { group, kind } })));
  }

  read(refs: readonly ObjectRef[]): Promise<Lookup[]> {
    return this.#lookups(refs.map(({ group, kind, namespace, name }) => ({ group, kind, namespace, name })));
  }

  async #list(kind: GroupKind, namespace?: string): Promise<JsonObject[]> {
    const objects: JsonObject[] = [];
    for await (const { entry, object } of this.catalog.list(kind, namespace)) {
      if (object !== undefined && !this.#unreadable(entry.ref)) objects.push(await this.#parsed(object));
    }
    return objects;
  }

  digestSecrets(secrets: readonly JsonObject[]): Promise<JsonObject[]> {
    const { env, cluster } = this.catalog;
    for (const secret of secrets) this.caller.require('secrets', cluster, refOf(secret));
    return mapConcurrently(secrets, 1, (secret) => atTheDoor(env, secret));
  }

  /** Custom kinds are shown as far as the caller may read their CRDs. The structures are JSON text. */
  async serverRecord(apiVersions: readonly string[]): Promise<{ server?: ServerInfo; structures: readonly string[] }> {
    const record = await this.catalog.ask((catalog) => catalog.server(apiVersions));
    if (!record) return { structures: [] };
    const visible = (await outlinesOf(this.catalog)).filter((definition) => !this.#unreadable(refOf(definition)));
    return { server: withDefinitions(record.server, visible), structures: record.structures };
  }

  async server(): Promise<ServerInfo | undefined> {
    return (await this.serverRecord([])).server;
  }

  async structures(apiVersions: readonly string[]): Promise<ApiStructure[]> {
    return parsedStructures(await this.catalog.ask((catalog) => catalog.server(apiVersions)));
  }

  async nodeLoad(workloads: readonly ObjectRef[]): Promise<NodeLoad | undefined> {
    if (this.#unreadable({ ...NODE, namespace: '', name: WHOLE_LISTING })) return undefined;
    const readable = workloads.filter((ref) => !this.#unreadable(ref)).map(refKey);
    const since = Date.now() - this.catalog.staleAfterSeconds * 1000;
    return this.catalog.ask((catalog) => catalog.nodeLoad(readable, since));
  }

  async age(): Promise<DataAge> {
    return ageOf(this.catalog, this.#head);
  }

  async #lookups(wanted: readonly Wanted[]): Promise<Lookup[]> {
    const lookups: Lookup[] = [];
    while (lookups.length < wanted.length) {
      for (const { presence, object = '' } of await this.page(wanted.slice(lookups.length))) {
        lookups.push(presence.state === 'present' ? { ...presence, object: await this.#parsed(object) } : presence);
      }
    }
    return lookups;
  }

  async #parsed(text: string): Promise<JsonObject> {
    const nodes = countJsonNodes(text);
    this.#characters += text.length;
    this.nodes += nodes;
    if (this.#characters > LIMITS.batchBytes)
      throw tooLarge(
        `the live objects are larger than the limit of ${LIMITS.batchBytes} bytes: ask about fewer at once`,
      );
    if (this.nodes > LIMITS.requestNodes)
      throw tooLarge(
        `with the live objects, the request is over the limit of ${LIMITS.requestNodes} nodes: ask about fewer at once`,
      );
    await this.catalog.env.memory?.take(weightOf(text.length, nodes));
    return parseStored(text);
  }

  #unreadable(ref: ObjectRef): Found | undefined {
    const collection = { ...ref, namespace: ref.namespace || undefined };
    if (ref.name === WHOLE_LISTING && !this.caller.mayAll('read', this.catalog.cluster, collection))
      return forbidden(this.caller.refusal('read', `every ${describeScope(ref)}`).message);
    if (this.caller.may('read', this.catalog.cluster, ref)) return undefined;
    return forbidden(this.caller.refusal('read', describeRef(ref)).message);
  }

  /** A CRD's name is known only if it exists, so for a caller that may not read all, a missing one is a hidden one. */
  #visibleDefinition({ group, kind }: GroupKind, found: Found): Found {
    const { cluster } = this.catalog;
    const isVisible = found.entry
      ? this.caller.may('read', cluster, found.entry.ref)
      : !this.caller.hidesAny(cluster, { ...CRD, namespace: '' });
    return isVisible ? found : forbidden(this.caller.refusal('read', `the definition of ${kind}.${group}`).message);
  }
}

/** Ask after reading. */
export function ageOf({ cluster, oldest }: CatalogClient, head: Head | undefined): DataAge {
  if (head?.mode === 'standalone') return { cluster, source: 'standalone' };
  const ageSeconds = oldest === undefined ? undefined : secondsBetween(oldest, timestamp(Date.now()));
  return { cluster, source: 'mirror', syncedAt: oldest, ageSeconds };
}

function forbidden(reason: string): Found {
  return { presence: { state: 'unknown', cause: 'forbidden', reason } };
}
