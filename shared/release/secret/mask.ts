import { fieldName, type Path } from '../../apiserver/fields/path.ts';
import { isObject, type Json, mapValues } from '../../value/json.ts';
import { quotingAnnotations } from './copies.ts';
import { placeOf } from './digest.ts';

export const MASK = '(hidden)';

const METADATA_FIELDS =
  /^(?:name|generateName|namespace|selfLink|uid|resourceVersion|generation|(?:creation|deletion)Timestamp|deletionGracePeriodSeconds|ownerReferences|finalizers|managedFields)$/;

/**
 * What stands at `path` in a Secret, fit to be shown: its keys stay, its values go. An empty path is the whole Secret.
 * A part cannot tell which annotations quote a value, so `quoting` names them.
 */
export function maskSecret(value: Json, path: Path = [], quoting?: ReadonlySet<string>): Json {
  return maskAt(
    value,
    path.map((step) => fieldName(step) ?? step),
    path.length === 0 && isObject(value) ? quotingAnnotations(value) : quoting,
  );
}

/** A wrong indent can put a value among the metadata, or make a map of a label or an annotation. */
function isMisplaced([field, key, name]: readonly string[], value: Json): boolean {
  if (field !== 'metadata' || key === undefined) return false;
  if (key === 'labels' || key === 'annotations') return name !== undefined && isObject(value);
  return !METADATA_FIELDS.test(key);
}

function maskAt(value: Json, keys: readonly string[], quoting: ReadonlySet<string> | undefined): Json {
  const place = isMisplaced(keys, value) ? 'stray' : placeOf(keys, value, quoting);
  if (place === 'open' || value === null) return value;
  if (place !== 'parent' || !isObject(value)) return MASK;
  return mapValues(value, (member, key) => maskAt(member, [...keys, key], quoting));
}
