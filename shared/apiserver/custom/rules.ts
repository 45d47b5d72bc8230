import type { Endpoint, KindRules, ScaleFields } from '../schema/resource-type.ts';
import { type FieldError, fieldErrors } from '../meta/status.ts';
import { validateMetadata } from '../validation/metadata.ts';
import { equal, getIn, isObject, type JsonObject, objectIn, withIn } from '../../value/json.ts';
import { withDefaults } from './defaulting.ts';
import { extensionErrors } from './extensions.ts';
import { pruneObject } from './pruning.ts';
import { propertyOf, type Structural } from './structural.ts';
import { valueErrors } from './validation.ts';

/** The minor version of Kubernetes from which on custom objects are validated alike, but for the ranges of numbers. */
export const SAME_RULES_SINCE = 33;

/** What one version of a CRD says of its objects. */
interface CustomVersion {
  readonly hasStatus: boolean;
  readonly scale: ScaleFields | undefined;
  readonly root: Structural;
  /** The schema of the version that storage holds, which prunes and defaults too. */
  readonly storageRoot: Structural;
  /** The minor version of the server. */
  readonly minor: number;
}

export function customRules(version: CustomVersion): KindRules {
  const { root, storageRoot, hasStatus } = version;
  return {
    blank: () => ({}),
    decode: (object, onUnknownField) => withDefaults(pruneObject(object, root, onUnknownField), root),
    decodeMerged: (object) => withDefaults(object, root),
    prepare: (object, old, endpoint) => prepare(object, old, endpoint, hasStatus),
    validate: (object, old, endpoint) => validate(object, old, endpoint, version),
    persist(object) {
      const stored = withDefaults(pruneObject(object, storageRoot), storageRoot);
      return storageRoot === root ? stored : pruneObject(stored, root);
    },
    unowned: { main: hasStatus ? [['status']] : [], status: [['spec']] },
    replaceNeedsVersion: true,
  };
}

function prepare(object: JsonObject, old: JsonObject | undefined, endpoint: Endpoint, hasStatus: boolean): JsonObject {
  if (old && endpoint === 'status') return withIn(old, ['status'], object.status);
  const written = hasStatus ? withIn(object, ['status'], old?.status) : object;
  const changed = !old || !equal({ ...written, metadata: null }, { ...old, metadata: null });
  const generation = Number(getIn(old, 'metadata', 'generation') ?? 0);
  return changed ? withIn(written, ['metadata', 'generation'], generation + 1) : written;
}

function validate(
  object: JsonObject,
  old: JsonObject | undefined,
  endpoint: Endpoint,
  version: CustomVersion,
): FieldError[] {
  const { root, scale } = version;
  const errors =
    endpoint === 'main'
      ? [
          ...validateMetadata(objectIn(object, 'metadata') ?? {}, objectIn(old, 'metadata')),
          ...valueErrors(object, old, root, '', version.minor),
        ]
      : statusErrors(object, old, version);
  const counts = scale
    ? endpoint === 'main'
      ? [scale.specReplicas, scale.statusReplicas]
      : [scale.statusReplicas]
    : [];
  return [...errors, ...extensionErrors(object, old, root), ...counts.flatMap((keys) => replicaErrors(object, keys))];
}

function statusErrors(object: JsonObject, old: JsonObject | undefined, { root, minor }: CustomVersion): FieldError[] {
  const schema = propertyOf(root, 'status');
  if (!schema || object.status === undefined) return [];
  // Before 1.33, a fault is refused although the stored status has it too. 1.30 names fields from inside the status.
  const excused = old && minor >= 33 ? (old.status ?? null) : undefined;
  return valueErrors(object.status, excused, schema, minor >= 31 ? 'status' : '', minor);
}

function replicaErrors(object: JsonObject, keys: readonly string[]): FieldError[] {
  const path = `.${keys.join('.')}`;
  const parents = keys.map((_, depth) => getIn(object, ...keys.slice(0, depth)) ?? {});
  if (!parents.every(isObject)) return [fieldErrors.invalid(path, 0, 'lies inside a value that is not an object')];
  const count = getIn(object, ...keys);
  if (count === undefined || (typeof count === 'number' && Number.isInteger(count) && count >= 0 && count < 2 ** 31))
    return [];
  return [fieldErrors.invalid(path, count, `should be an integer from 0 to ${2 ** 31 - 1}`)];
}
