import { keptIn } from '../../value/grouping.ts';
import type { JsonObject } from '../../value/json.ts';
import { customKindOf, servedOn } from '../custom/definition.ts';
import { type BuiltInKinds, NEWEST_KINDS } from '../kinds/built-in.ts';
import { type GroupKind, splitApiVersion } from '../meta/object-ref.ts';
import type { ResourceType } from '../schema/resource-type.ts';

/** The kinds that a cluster serves: the built-in ones, and those of its CRDs. Of two CRDs for a kind, the last counts. */
export class Registry {
  readonly #definitions = new Map<string, Map<string, JsonObject>>();
  readonly #groups = new Map<string, readonly ResourceType[]>();

  constructor(
    definitions: readonly JsonObject[] = [],
    readonly builtIn: BuiltInKinds = NEWEST_KINDS,
  ) {
    for (const definition of definitions) {
      const { group, kind } = customKindOf(definition);
      keptIn(this.#definitions, group, () => new Map()).set(kind, definition);
    }
  }

  byKind(apiVersion: string, kind: string): ResourceType | undefined {
    return this.#inGroup(splitApiVersion(apiVersion).group).find(
      (type) => type.kind === kind && type.apiVersion === apiVersion,
    );
  }

  byPlural(group: string, version: string, plural: string): ResourceType | undefined {
    return this.#inGroup(group).find((type) => type.plural === plural && type.version === version);
  }

  /** The served versions, the preferred one first. */
  versionsOf({ group, kind }: GroupKind): ResourceType[] {
    return this.#inGroup(group).filter((type) => type.kind === kind);
  }

  all(): ResourceType[] {
    return [...new Set([...this.builtIn.groups, ...this.#definitions.keys()])].flatMap((group) => this.#inGroup(group));
  }

  #inGroup(group: string): readonly ResourceType[] {
    return keptIn(this.#groups, group, () => {
      const defined = this.#definitions.get(group);
      // Discovery lists custom kinds too, and their CRDs say more.
      const builtIn = this.builtIn
        .typesOf(group)
        .filter((type) => !type.builtIn?.isUnknown || !defined?.has(type.kind));
      const custom = [...(defined?.values() ?? [])].flatMap((crd) => servedOn(crd, this.builtIn.minor));
      return [...builtIn, ...custom];
    });
  }
}
