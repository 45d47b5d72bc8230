import { refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import { isEncrypted } from '../../release/manifest/classify.ts';
import type { Manifest, UnknownValue } from '../../release/manifest/manifest.ts';
import { SOPS_VALUE } from '../../tools/flux/held-values.ts';
import { isObject, type Json, type JsonObject, objectIn, withIn } from '../../value/json.ts';
import { base64ToText, textToBase64 } from '../../value/text/base64.ts';

/** Every type of Secret takes this under any key. */
const ANY_TEXT = '{}';
const NO_TEXT: Readonly<Record<string, Json>> = { int: 0, float: 0.5, bool: false };

export interface ReadablePart {
  readonly object: JsonObject;
  /** Whether it has every field of the manifest. */
  readonly isWhole: boolean;
}

/** A manifest without the values that are encrypted or unknown. A list's item goes whole, since such a value may be its key. */
export function readablePart(manifest: Manifest): ReadablePart {
  const isSealed = isEncrypted(manifest.object);
  const unknown = new Set(manifest.unknownValues?.map(({ at }) => JSON.stringify(at)));
  if (!isSealed && unknown.size === 0) return { object: manifest.object, isWhole: true };
  let isWhole = true;
  const isHidden = (value: Json, at: UnknownValue['at']): boolean =>
    unknown.has(JSON.stringify(at)) || (isSealed && isCiphertext(value));

  const visit = (value: Json, at: UnknownValue['at']): Json | undefined => {
    const isItem = typeof at.at(-1) === 'number' && isObject(value);
    if (isHidden(value, at) || (isItem && Object.entries(value).some(([key, each]) => isHidden(each, [...at, key])))) {
      isWhole = false;
      return undefined;
    }
    if (Array.isArray(value))
      return value.map((item, index) => visit(item, [...at, index])).filter((item) => item !== undefined);
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, member]) => {
        const kept = visit(member, [...at, key]);
        return kept === undefined ? [] : [[key, kept]];
      }),
    );
  };
  const object = visit(isSealed ? withStandIns(manifest.object) : manifest.object, []);
  return { object: isObject(object) ? object : {}, isWhole };
}

/** SOPS leaves a Secret's keys readable, and says of each value whether it is text. */
function withStandIns({ sops: _, ...object }: JsonObject): JsonObject {
  if (!sameKind(refOf(object), SECRET)) return object;
  let result = object;
  for (const field of ['data', 'stringData']) {
    const text = field === 'data' ? textToBase64(ANY_TEXT) : ANY_TEXT;
    for (const [key, value] of Object.entries(objectIn(object, field) ?? {})) {
      // Kustomize's generator has encoded a whole encrypted file.
      const isFile = field === 'data' && typeof value === 'string' && isCiphertext(base64ToText(value) ?? '');
      const type = isCiphertext(value) ? (/,type:(int|float|bool)\]$/.exec(value)?.[1] ?? '') : undefined;
      if (isFile || type !== undefined) result = withIn(result, [field, key], NO_TEXT[type ?? ''] ?? text);
    }
  }
  return result;
}

function isCiphertext(value: Json): value is string {
  return typeof value === 'string' && value.includes(SOPS_VALUE);
}
