import { refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import { canonicalJson, tryParseJson } from '../../value/json-text.ts';
import { isObject, type Json, type JsonObject, objectIn, setOwn } from '../../value/json.ts';
import { decodeBase64, textToBase64 } from '../../value/text/base64.ts';
import { isKnownCopy, quotingAnnotations } from './copies.ts';

/** A keyed hash of the bytes, as 64 hexadecimal digits. Only the Worker has the key: a client gives a prehash instead. */
export type Mac = (bytes: Uint8Array) => Promise<string>;

/** What a place in a Secret holds. `parent` leads to values; `stray` is a field that no Secret has. */
type Place = 'open' | 'parent' | 'base64' | 'text' | 'copy' | 'stray';

const DIGEST = /^(?:digest:[0-9a-f]{64}|\{"digest":"[0-9a-f]{64}"\}) *$/;
const OPEN_FIELDS: ReadonlySet<string> = new Set(['apiVersion', 'kind', 'type', 'immutable']);
const LARGEST_SECRET = 1024 * 1024;
const LARGEST_ANNOTATIONS = 256 * 1024;

export function isSecret(object: JsonObject): boolean {
  return sameKind(refOf(object), SECRET);
}

export function isDigest(text: string): boolean {
  return DIGEST.test(text);
}

/** `quoting` names the annotations that are known to quote a value. */
export function placeOf(keys: readonly string[], value?: Json, quoting?: ReadonlySet<string>): Place {
  const [field, key, annotation] = keys;
  if (field === undefined) return 'parent';
  if (field === 'data' || field === 'stringData') {
    if (key === undefined) return 'parent';
    return keys.length > 2 ? 'stray' : field === 'data' ? 'base64' : 'text';
  }
  if (field !== 'metadata') return OPEN_FIELDS.has(field) && keys.length === 1 ? 'open' : 'stray';
  // A wrong indent puts the values here.
  if (key === 'data' || key === 'stringData') return 'stray';
  if (key !== undefined && key !== 'annotations') return 'open';
  if (annotation === undefined) return 'parent';
  return isKnownCopy(annotation, value) || quoting?.has(annotation) ? 'copy' : 'open';
}

/**
 * A Secret, or the part of one that stands at `keys`, with a digest in place of each value. What was malformed stays
 * malformed, so that it is refused as before, but keeps nothing of its content. `quoting` is as for `placeOf`.
 */
export function digestSecret(secret: JsonObject, mac: Mac): Promise<JsonObject>;
export function digestSecret(part: Json, mac: Mac, keys?: readonly string[], quoting?: Iterable<string>): Promise<Json>;
export function digestSecret(
  value: Json,
  mac: Mac,
  keys: readonly string[] = [],
  quoting: Iterable<string> = [],
): Promise<Json> {
  const own = keys.length === 0 && isObject(value) ? quotingAnnotations(value) : [];
  return digestAt(value, mac, keys, new Set([...own, ...quoting]));
}

async function digestAt(value: Json, mac: Mac, keys: readonly string[], quoting: ReadonlySet<string>): Promise<Json> {
  const place = placeOf(keys, value, quoting);
  if (place === 'open' || isPatchDirective(keys, value)) return value;
  if (place === 'parent' && isObject(value)) {
    const digested: JsonObject = {};
    for (const [key, member] of Object.entries(value))
      setOwn(digested, key, await digestAt(member, mac, [...keys, key], quoting));
    return digested;
  }
  if (typeof value !== 'string' || place === 'parent' || place === 'stray') return blank(value);
  if (place === 'copy') return digestCopy(value, mac, quoting);
  if (place === 'text') return digestBytes(new TextEncoder().encode(value), mac);
  const bytes = decodeBase64(value);
  return bytes ? textToBase64(await digestBytes(bytes, mac)) : '(not base64)';
}

/** The same text whether the bytes came in `data` or `stringData`, and as valid or invalid as the bytes were. */
async function digestBytes(bytes: Uint8Array, mac: Mac): Promise<string> {
  const text = new TextDecoder('utf-8', { fatal: false, ignoreBOM: true }).decode(bytes);
  if (text === '' || DIGEST.test(text)) return text;
  const hash = await mac(bytes);
  // The server wants a JSON map in a registry Secret.
  const digest = bytes.length <= LARGEST_SECRET && parseMap(text) ? `{"digest":"${hash}"}` : `digest:${hash}`;
  return bytes.length > LARGEST_SECRET ? digest.padEnd(LARGEST_SECRET + 1) : digest;
}

/** A copy of the manifest stays one, because client-side apply merges against it. */
async function digestCopy(text: string, mac: Mac, quoting: ReadonlySet<string>): Promise<string> {
  const manifest = text.length <= LARGEST_ANNOTATIONS ? parseMap(text) : undefined;
  if (!manifest || DIGEST.test(text)) {
    const digest = await digestBytes(new TextEncoder().encode(text), mac);
    // Too long an annotation stays too long.
    return text.length > LARGEST_ANNOTATIONS ? digest.padEnd(LARGEST_ANNOTATIONS + 1) : digest;
  }
  return canonicalJson(await digestSecret(manifest, mac, [], quoting)) + (text.endsWith('\n') ? '\n' : '');
}

function parseMap(text: string): JsonObject | undefined {
  return text.trimStart().startsWith('{') ? objectIn(tryParseJson(text)) : undefined;
}

/** A strategic merge patch's instructions name keys, never values. */
function isPatchDirective(keys: readonly string[], value: Json): boolean {
  const key = keys.at(-1);
  if (key === '$patch') return value === 'replace' || value === 'delete' || value === 'merge';
  return key === '$retainKeys' && Array.isArray(value) && value.every((item) => typeof item === 'string');
}

/** A value of the same type that says nothing. */
function blank(value: Json): Json {
  if (value === null) return null;
  if (Array.isArray(value)) return [];
  if (isObject(value)) return {};
  return typeof value === 'string' ? '(hidden)' : typeof value === 'boolean' ? false : 0;
}
