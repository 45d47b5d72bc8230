import { Registry } from '../apiserver/api/registry.ts';
import { customKindOf } from '../apiserver/custom/definition.ts';
import { KNOWN_GROUPS } from '../apiserver/kinds/generated-data.ts';
import type { LiveSource, Lookup } from '../release/live/live-source.ts';
import { CRD, type GroupKind, kindKey, refOf, sameKind } from '../apiserver/meta/object-ref.ts';
import type { Obstacle } from '../release/report/report.ts';
import type { ResourceType } from '../apiserver/schema/resource-type.ts';
import { type JsonObject, stringIn } from '../value/json.ts';
import { ServerKinds } from './server-kinds.ts';

/** The kinds that a cluster serves, at one moment of a rehearsal. */
export class ServedKinds {
  readonly server: ServerKinds;
  /** The live CRD of each custom kind that a manifest has. */
  readonly #live: ReadonlyMap<string, Lookup>;
  readonly #definitions = new Map<string, JsonObject>();
  /** The CRDs among the manifests, whether or not they have been written yet. */
  readonly #upcoming = new Map<string, JsonObject>();
  #registry: Registry | undefined;

  private constructor(server: ServerKinds, live: ReadonlyMap<string, Lookup>, manifests: readonly JsonObject[]) {
    this.server = server;
    this.#live = live;
    for (const [key, lookup] of live) if (lookup.state === 'present') this.#definitions.set(key, lookup.object);
    for (const object of manifests) {
      if (sameKind(refOf(object), CRD)) this.#upcoming.set(kindKey(customKindOf(object)), object);
    }
  }

  /** Reads the definitions and the structures that these manifests need. */
  static async load(source: LiveSource, manifests: readonly JsonObject[]): Promise<ServedKinds> {
    const kinds = new Map(manifests.map(refOf).map(({ group, kind }) => [kindKey({ group, kind }), { group, kind }]));
    const custom = [...kinds.values()].filter(mayBeCustom);
    const [info, lookups] = await Promise.all([source.server?.(), custom.length > 0 ? source.definitions(custom) : []]);
    const live = new Map(
      custom.flatMap((kind, index) => (lookups[index] ? [[kindKey(kind), lookups[index]] as const] : [])),
    );
    const builtIn = [...kinds].flatMap(([key, kind]) => ((live.get(key)?.state ?? 'absent') === 'absent' ? kind : []));
    return new ServedKinds(await ServerKinds.load(source, info, builtIn), live, manifests);
  }

  /** Serves a CRD's kind from now on. */
  define(definition: JsonObject): void {
    const key = kindKey(customKindOf(definition));
    if (!this.#live.has(key)) return;
    this.#definitions.set(key, definition);
    this.#registry = undefined;
  }

  isDefined(kind: GroupKind): boolean {
    return this.#definitions.has(kindKey(kind));
  }

  typeOf(apiVersion: string, kind: GroupKind): ResourceType | Obstacle {
    return this.#served.byKind(apiVersion, kind.kind) ?? this.#whyNot(apiVersion, kind);
  }

  anyVersionOf(kind: GroupKind): ResourceType | undefined {
    return this.#served.versionsOf(kind)[0];
  }

  /** A kind that nothing defines is taken to be namespaced. */
  isNamespaced(kind: GroupKind): boolean {
    const upcoming = this.#upcoming.get(kindKey(kind));
    return (
      this.anyVersionOf(kind)?.namespaced ??
      this.server.discovered(kind)?.namespaced ??
      stringIn(upcoming, 'spec', 'scope') !== 'Cluster'
    );
  }

  /** Whether the live cluster is known to have no CRD for this custom kind. */
  isNew(kind: GroupKind): boolean {
    return this.#live.get(kindKey(kind))?.state === 'absent' && !this.server.discovered(kind);
  }

  get #served(): Registry {
    return (this.#registry ??= new Registry([...this.#definitions.values()], this.server.builtIn));
  }

  #whyNot(apiVersion: string, { group, kind }: GroupKind): Obstacle {
    if (!apiVersion) return { outcome: 'unknown', reason: `a plain ${kind} document is not an object of a cluster` };
    const key = kindKey({ group, kind });
    const definition = this.#live.get(key);
    const mayHaveDefinition = this.#definitions.has(key) || (definition && 'reason' in definition);
    const obstacle = mayHaveDefinition ? undefined : this.server.whyNot(apiVersion, { group, kind });
    if (obstacle) return obstacle;
    const noMatch = `no matches for kind "${kind}" in version "${apiVersion}"`;
    const served = this.#served.versionsOf({ group, kind }).map((type) => type.apiVersion);
    if (served.length > 0) return { outcome: 'invalid', reason: `${noMatch}; it is served in ${served.join(', ')}` };
    if (definition && 'reason' in definition) {
      const reason = `the CRD of ${kind} is not known: ${definition.reason}`;
      return { outcome: 'unknown', cause: 'no-live-data', reason };
    }
    const isNowhere = definition?.state === 'absent' && !this.#upcoming.has(key);
    if (!isNowhere) return { outcome: 'invalid', reason: noMatch };
    return {
      outcome: 'invalid',
      cause: 'no-crd',
      reason: `${noMatch}: neither the cluster nor this change has its CRD`,
    };
  }
}

/** A CRD's group needs a dot. */
function mayBeCustom({ group }: GroupKind): boolean {
  return group.includes('.') && !KNOWN_GROUPS.has(group);
}
