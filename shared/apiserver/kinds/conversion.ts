import type { KindRules, ResourceType } from '../schema/resource-type.ts';
import type { JsonObject } from '../../value/json.ts';

/** How the two API versions of a kind turn into one another. Neither way sets `apiVersion`, or fills in defaults. */
export interface Conversion {
  /** The version that is validated and stored. */
  readonly hub: string;
  readonly spoke: string;
  toHub(object: JsonObject): JsonObject;
  fromHub(object: JsonObject, minor: number): JsonObject;
  /** Takes from a stored object what it has gained on its way to the older version and back. */
  asStored?(object: JsonObject): JsonObject;
}

/** The type, able to convert. A write in the older version is prepared, validated and stored in the newer. */
export function throughHub(type: ResourceType, conversion: Conversion, minor: number): ResourceType {
  const { builtIn, rules } = type;
  if (!builtIn) return type;
  const [hubVersion, spokeVersion] = [conversion.hub, conversion.spoke].map((version) => `${type.group}/${version}`);
  const toHub = (object: JsonObject): JsonObject => ({ ...conversion.toHub(object), apiVersion: hubVersion ?? '' });
  const fromHub = (object: JsonObject): JsonObject => ({
    ...conversion.fromHub(object, minor),
    apiVersion: spokeVersion ?? '',
  });
  const stored = (old: JsonObject): JsonObject => conversion.asStored?.(toHub(old)) ?? toHub(old);
  const isHub = type.apiVersion === hubVersion;
  const converter = { from: (isHub ? spokeVersion : hubVersion) ?? '', convert: isHub ? toHub : fromHub };
  const hubRules = (): KindRules | undefined =>
    builtIn.versions().find(({ apiVersion }) => apiVersion === hubVersion)?.rules;
  const spokeRules: KindRules = {
    ...rules,
    decode: (object, onUnknownField) => fromHub(toHub(rules.decode(object, onUnknownField))),
    decodeInMemory: undefined,
    prepare: (object, old, endpoint) =>
      fromHub((hubRules() ?? rules).prepare(toHub(object), old && stored(old), endpoint)),
    validate: (object, old, endpoint) => (hubRules() ?? rules).validate(toHub(object), old && stored(old), endpoint),
    persist: (object) => rules.persist(fromHub((hubRules() ?? rules).persist(toHub(object)))),
  };
  const converting: ResourceType = {
    ...type,
    rules: isHub ? rules : spokeRules,
    builtIn: {
      ...builtIn,
      converter,
      holding: (live) => (builtIn.holding(live) === type ? converting : builtIn.holding(live)),
    },
  };
  return converting;
}
