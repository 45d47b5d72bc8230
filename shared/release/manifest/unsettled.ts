import { kindKey, refKey, refOf } from '../../apiserver/meta/object-ref.ts';
import { equal, isObject, type Json, own } from '../../value/json.ts';
import type { Manifest, UnknownValue } from './manifest.ts';

/** Marks what a second render gave differently, and adds what only the second gave. An earlier mark stands. */
export function markUnsettled(
  manifests: readonly Manifest[],
  again: readonly Manifest[],
  why: Omit<UnknownValue, 'at'>,
): Manifest[] {
  const keyOf = ({ object }: Manifest): string => refKey(refOf(object));
  const kindOf = ({ object, file }: Manifest): string => `${file} ${kindKey(refOf(object))}`;
  const twins = new Map(again.map((manifest) => [keyOf(manifest), manifest]));
  const keys = new Set(manifests.map(keyOf));
  // An object whose very name is random is paired with another of its kind from the same template.
  const renamed = new Map(again.filter((twin) => !keys.has(keyOf(twin))).map((twin) => [kindOf(twin), twin]));
  const unpaired = new Set(again.filter((twin) => !keys.has(keyOf(twin))));
  const marked = manifests.map((manifest) => {
    const twin = twins.get(keyOf(manifest)) ?? renamed.get(kindOf(manifest));
    if (twin) unpaired.delete(twin);
    const { unknownValues: earlier = [] } = manifest;
    const more = differences(manifest.object, twin?.object, [])
      .filter((at) => !earlier.some((mark) => mark.at.every((step, index) => step === at[index])))
      .map((at) => ({ at, ...why }));
    return more.length > 0 ? { ...manifest, unknownValues: [...earlier, ...more] } : manifest;
  });
  return [...marked, ...Array.from(unpaired, (twin) => ({ ...twin, unknownValues: [{ at: [], ...why }] }))];
}

function differences(a: Json | undefined, b: Json | undefined, at: UnknownValue['at']): UnknownValue['at'][] {
  if (equal(a, b)) return [];
  if (isObject(a) && isObject(b)) {
    const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
    return [...keys].flatMap((key) => differences(own(a, key), own(b, key), [...at, key]));
  }
  if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return [at];
  return a.flatMap((item, index) => differences(item, b[index], [...at, index]));
}
