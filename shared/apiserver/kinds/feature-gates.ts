import { groupedBy } from '../../value/grouping.ts';
import { isEmpty, isObject, type Json, type JsonObject, objectIn, objectsIn, withIn } from '../../value/json.ts';
import { POD_SPEC } from '../schema/type-data.ts';
import type { Behaviour } from './behaviour.ts';
import type { GeneratedData } from './generated-data.ts';

/** Drops the fields of a feature that is off by default, unless the stored object shows that its cluster has it on. */
export type Gate = (object: JsonObject, old: JsonObject | undefined) => JsonObject;

export interface Gates {
  readonly all: readonly Gate[];
  /** On a newer server: those that no version opens, and those of the fields at these paths. */
  later(closed: readonly string[]): Gate[];
  /** The gated or unknown fields that were applied and that a live object lacks, so that its server must drop them. */
  closedFor(live: JsonObject, applied: ReadonlyMap<string, boolean>): string[];
  /** The paths of the gated fields that an object sets. */
  usedBy(object: JsonObject): string[];
}

/** A path passes through lists. */
interface GatedField {
  readonly keys: readonly string[];
  /** The value that needs no gate. */
  readonly ungated?: string;
  /** What a gated value becomes, if it does not go. */
  readonly reset?: string;
  /** Whether the struct around it goes too, if that is left empty. */
  readonly takesParent?: boolean;
  /** Whether an update keeps it, to be refused as a change to an immutable field. */
  readonly onlyOnCreate?: boolean;
}

/** Fields of one name belong to one feature wherever they stand. So do these. */
const SAME_FEATURE: Readonly<Record<string, string>> = {
  claims: 'resourceClaims',
  mismatchLabelKeys: 'matchLabelKeys',
  restartPolicy: 'restartPolicyRules',
  preferredHolder: 'strategy',
};

export function gatesOf({ podSpec, retired = [] }: Behaviour, struct: string, data: GeneratedData): Gates {
  const inPod = podSpec ? data.gated(POD_SPEC).map((path) => `${podSpec}.${path}`) : [];
  const fields = [...data.gated(struct), ...inPod].map(gatedField);
  const features = groupedBy(fields, ({ keys }) => SAME_FEATURE[keys.at(-1) ?? ''] ?? keys.at(-1));
  const lasting = retired.map((path) => gate([gatedField(path)]));
  const gates = [...features].map(([name, own]) =>
    podSpec && name === 'image' ? gatedImageVolumes(podSpec) : gate(own),
  );
  return {
    all: [...gates, ...lasting],
    later: (closed) => [...closed.map((path) => gate([gatedField(path)])), ...lasting],
    closedFor: (live, applied) =>
      [...applied].flatMap(([path, isUnknown]) => {
        const mayBeGated = isUnknown || fields.some(({ keys }) => keys.join('.') === path);
        return mayBeGated && !uses(live, { keys: path.split('.') }) ? path : [];
      }),
    usedBy: (object) => fields.filter((field) => uses(object, field)).map(({ keys }) => keys.join('.')),
  };
}

function gatedField(path: string): GatedField {
  const keys = path.split('.');
  if (path.endsWith('.procMount')) return { keys, ungated: 'Default', reset: 'Default' };
  if (path === 'spec.managedBy') return { keys, onlyOnCreate: true };
  if (path.endsWith('.stopSignal')) return { keys, takesParent: true };
  return path.endsWith('.initContainers.restartPolicy') ? { keys, ungated: 'Always' } : { keys };
}

function gate(fields: readonly GatedField[]): Gate {
  const sparesUpdates = fields.some(({ onlyOnCreate }) => onlyOnCreate);
  const isUsed = (object: JsonObject | undefined): boolean => fields.some((field) => uses(object, field));
  return (object, old) =>
    isUsed(object) && !(old && (sparesUpdates || isUsed(old)))
      ? fields.reduce((rest, field) => without(rest, field), object)
      : object;
}

/** An image volume goes whole, and takes its mounts with it. `spec` is the path of a pod spec. */
function gatedImageVolumes(spec: string): Gate {
  const at = spec.split('.');
  const imagesOf = (object: JsonObject | undefined): (Json | undefined)[] =>
    objectsIn(object, ...at, 'volumes').flatMap(({ name, image }) => (image ? [name] : []));
  return (object, old) => {
    const names = new Set(imagesOf(object));
    if (names.size === 0 || imagesOf(old).length > 0) return object;
    const unnamed = (holder: JsonObject, list: string): JsonObject => {
      const kept = objectsIn(holder, list).filter(({ name }) => !names.has(name));
      return withIn(holder, [list], kept.length > 0 ? kept : undefined);
    };
    let pod = unnamed(objectIn(object, ...at) ?? {}, 'volumes');
    for (const list of ['containers', 'initContainers'].filter((each) => pod[each]))
      pod = withIn(
        pod,
        [list],
        objectsIn(pod, list).map((container) => unnamed(container, 'volumeMounts')),
      );
    return withIn(object, at, pod);
  };
}

function uses(value: Json | undefined, field: GatedField, depth = 0): boolean {
  const key = field.keys[depth];
  if (value === undefined || key === undefined) return value !== undefined && value !== null && value !== field.ungated;
  return Array.isArray(value)
    ? value.some((item) => uses(item, field, depth))
    : isObject(value) && uses(value[key], field, depth + 1);
}

function without(object: JsonObject, field: GatedField, depth = 0): JsonObject {
  const [key = '', isLast] = [field.keys[depth], depth === field.keys.length - 1];
  const strip = (value: Json): Json =>
    Array.isArray(value) ? value.map(strip) : isObject(value) ? without(value, field, depth + 1) : value;
  const member = object[key];
  if (member === undefined || (isLast && member === field.ungated)) return object;
  const rest = isLast ? field.reset : strip(member);
  const isEmptied = field.takesParent && rest !== member && isObject(rest) && isEmpty(rest);
  return withIn(object, [key], isEmptied ? undefined : rest);
}
