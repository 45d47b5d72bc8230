import { keptIn } from '../../value/grouping.ts';
import { stringifyJson } from '../../value/json-text.ts';
import { NEWEST, OLDEST } from '../generated/minors.ts';
import { type GroupKind, splitApiVersion } from '../meta/object-ref.ts';
import type { ResourceType, ScaleFields } from '../schema/resource-type.ts';
import {
  type ApiStructure,
  type DiscoveredKind,
  minorOf,
  type ServedApi,
  type ServerInfo,
  type ServerVersion,
} from '../schema/server.ts';
import { type Struct, TypeCatalog } from '../schema/type-catalog.ts';
import { appliedPaths, heldFields, omittedFields, unknownFieldsIn } from '../schema/unknown-fields.ts';
import { pathSegment } from '../validation/formats.ts';
import type { Behaviour } from './behaviour.ts';
import { throughHub } from './conversion.ts';
import { asDeclared } from './declared-structs.ts';
import { gatesOf } from './feature-gates.ts';
import { completionOf, GeneratedData, KNOWN_GROUPS } from './generated-data.ts';
import { builtInRules } from './rules.ts';

export { NEWEST, OLDEST };

/** An API server, with the structure of those of its API versions that are needed. */
export interface ServerDescription extends ServerInfo {
  readonly structures?: readonly ApiStructure[];
}

const SCALE_FIELDS: ScaleFields = {
  specReplicas: ['spec', 'replicas'],
  statusReplicas: ['status', 'replicas'],
  selector: ['spec', 'selector'],
};
const SCALE: DiscoveredKind = { kind: 'Scale', plural: 'scales', namespaced: true };

/** Nothing is held against a kind that only the cluster knows, but for what the server asks of all metadata. */
const UNKNOWN_KIND: Behaviour = { name: pathSegment, plainFinalizers: true };
const WIDENED_TYPES_KEPT = 16;

/** Reading and linking a version's generated data takes longer than a small forecast, and gives the same each time. */
const linkedByMinor = new Map<number, { data: GeneratedData; catalog: TypeCatalog }>();

function linkedData(minor: number): { data: GeneratedData; catalog: TypeCatalog } {
  const data = new GeneratedData(minor);
  return keptIn(linkedByMinor, minor, () => ({
    data,
    catalog: new TypeCatalog((name) => data.struct(name), completionOf),
  }));
}

/**
 * The kinds that a server has without CRDs: Kubernetes' own, and those of aggregated servers. Which kinds and fields
 * there are, and how they merge, is the server's word. Defaults and rules come from the nearest generated data.
 */
export class BuiltInKinds {
  /** Left out if nothing is known of the server. */
  readonly version: ServerVersion | undefined;
  /** The server's minor version. */
  readonly minor: number;
  readonly #data: GeneratedData;
  readonly #structures: ReadonlyMap<string, ApiStructure>;
  readonly #apis: readonly ServedApi[] | undefined;
  readonly #catalogs = new Map<ApiStructure | undefined, TypeCatalog>();
  readonly #groups = new Map<string, readonly ResourceType[]>();

  /** Without a server, the newest version that is known. `newest` sets later data aside. */
  constructor(server?: Partial<ServerDescription>, newest = NEWEST) {
    this.version = server?.version;
    this.minor = (server?.version && minorOf(server.version)) ?? newest;
    const { data, catalog } = linkedData(Math.min(Math.max(this.minor, OLDEST), newest));
    this.#data = data;
    this.#structures = new Map(server?.structures?.map((structure) => [structure.apiVersion, structure]));
    this.#apis = server?.apis;
    if (this.#ownStructures.length === 0) this.#catalogs.set(undefined, catalog);
  }

  /** The minor version whose defaults and rules are used. */
  get knownMinor(): number {
    return this.#data.minor;
  }

  get isNewer(): boolean {
    return this.minor > this.knownMinor;
  }

  get groups(): string[] {
    const declared = [...this.#structures.keys()].map((apiVersion) => splitApiVersion(apiVersion).group);
    return [...new Set([...KNOWN_GROUPS.keys(), ...declared])];
  }

  /** Whether there is generated data for the kind, so that it cannot be a custom one. */
  knows({ group, kind }: GroupKind): boolean {
    return this.#data.resources(group).some((resource) => resource.kind === kind);
  }

  /** The preferred version comes first. A served kind whose structure is not known is left out. */
  typesOf(group: string): readonly ResourceType[] {
    return keptIn(this.#groups, group, () =>
      this.apisOf(group).flatMap(({ apiVersion, kinds }) =>
        kinds.flatMap((kind) => (kind.transient ? [] : (this.#typeOf(apiVersion, kind) ?? []))),
      ),
    );
  }

  /** A group's part of discovery. The generated data stands in where the server did not tell. */
  apisOf(group: string): readonly ServedApi[] {
    const generated = new Map<string, DiscoveredKind[]>();
    for (const { version, struct: _, namespaced = false, ...kind } of this.#data.resources(group)) {
      const apiVersion = group ? `${group}/${version}` : version;
      generated.set(apiVersion, [...(generated.get(apiVersion) ?? []), { ...kind, namespaced }]);
    }
    if (!this.#apis) return [...generated].map(([apiVersion, kinds]) => ({ apiVersion, kinds }));
    return this.#apis
      .filter(({ apiVersion }) => splitApiVersion(apiVersion).group === group)
      .map((api) => (api.unreadable ? { ...api, kinds: generated.get(api.apiVersion) ?? [] } : api));
  }

  /** The autoscaling/v1 Scale, which is what every `scale` subresource reads and writes. */
  get scaleType(): ResourceType {
    const behaviour = KNOWN_GROUPS.get('autoscaling')?.kinds.Scale;
    return this.#linked('autoscaling/v1', SCALE, this.#catalogOf(undefined), 'autoscaling.v1.Scale', behaviour);
  }

  #typeOf(apiVersion: string, served: DiscoveredKind): ResourceType | undefined {
    const { group, version } = splitApiVersion(apiVersion);
    const structure = this.#structures.get(apiVersion);
    const known = this.#data.resources(group).find((each) => each.kind === served.kind && each.version === version);
    const declared =
      structure && Object.hasOwn(structure.kinds, served.kind) ? structure.kinds[served.kind] : undefined;
    const name = known?.struct ?? (declared !== undefined && structure?.structs[declared] ? declared : undefined);
    const behaviour = known && (KNOWN_GROUPS.get(group)?.kinds[served.kind] ?? {});
    if (name === undefined) return undefined;
    const catalog = this.#catalogOf(KNOWN_GROUPS.has(group) ? undefined : structure);
    return this.#linked(apiVersion, served, catalog, name, behaviour);
  }

  /** An aggregated API has its own, since its server may be built on another Kubernetes. All others share one. */
  #catalogOf(aggregated: ApiStructure | undefined): TypeCatalog {
    return keptIn(this.#catalogs, aggregated, () => this.#declaredIn(aggregated ? [aggregated] : this.#ownStructures));
  }

  #declaredIn(structures: readonly ApiStructure[]): TypeCatalog {
    return new TypeCatalog((name) => {
      const [declared, known] = [
        structures.find(({ structs }) => structs[name])?.structs[name],
        this.#data.struct(name),
      ];
      return declared ? asDeclared(declared, known) : known;
    }, completionOf);
  }

  get #ownStructures(): ApiStructure[] {
    return [...this.#structures.values()].filter(({ apiVersion }) =>
      KNOWN_GROUPS.has(splitApiVersion(apiVersion).group),
    );
  }

  /** A kind without a `behaviour` is known to the cluster alone. The server is known to drop the fields that are `closed`. */
  #linked(
    apiVersion: string,
    served: DiscoveredKind,
    catalog: TypeCatalog,
    name: string,
    behaviour: Behaviour | undefined,
    closed: readonly string[] = [],
  ): ResourceType {
    const { group, version } = splitApiVersion(apiVersion);
    const { kind, plural, singular = kind.toLowerCase(), shortNames = [], categories = [], namespaced } = served;
    const hasStatus = served.status ?? false;
    const struct: Struct = catalog.struct(name);
    const gates = gatesOf(behaviour ?? {}, name, this.#data);
    const server = {
      minor: this.minor,
      isNewer: this.isNewer,
      hasStatus,
      gates: this.isNewer ? gates.later(closed) : gates.all,
    };
    const versions = (): ResourceType[] => this.typesOf(group).filter((type) => type.kind === kind);
    const widened = new Map<string, ResourceType>();
    const type: ResourceType = {
      group,
      version,
      apiVersion,
      kind,
      plural,
      singular,
      shortNames,
      categories,
      namespaced,
      hasStatus,
      scale: served.scale && behaviour ? SCALE_FIELDS : undefined,
      minor: this.minor,
      schema: struct.schema,
      rules: builtInRules(struct, behaviour ?? UNKNOWN_KIND, server),
      builtIn: {
        versions,
        isUnknown: !behaviour,
        mayLackFields: this.isNewer && !this.#structures.has(apiVersion),
        unknownFields: (object) => [
          ...(catalog.hasUnknownFields ? unknownFieldsIn(object, struct) : []).flatMap(({ path, isDeclared }) =>
            isDeclared ? path : [],
          ),
          ...(this.isNewer ? gates.usedBy(object) : []),
        ],
        holding: (live) => {
          if (live.apiVersion !== apiVersion) return type;
          const held = heldFields(live, struct);
          const omitted = this.isNewer ? omittedFields(live, struct) : [];
          const dropped = this.isNewer ? gates.closedFor(live, appliedPaths(live, struct)) : [];
          if (held.size + omitted.length === 0 && dropped.length === closed.length) return type;
          const key = stringifyJson([[...held], omitted, dropped]);
          if (widened.size > WIDENED_TYPES_KEPT) widened.clear();
          return keptIn(widened, key, () =>
            this.#linked(apiVersion, served, catalog.with(held, omitted), name, behaviour, dropped),
          );
        },
      },
    };
    return behaviour?.conversion ? throughHub(type, behaviour.conversion, this.minor) : type;
  }
}

/** Stands in for a server of which nothing is known. */
export const NEWEST_KINDS = new BuiltInKinds();
