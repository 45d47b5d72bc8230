import { base64url } from 'jose';
import { describeRef } from '../../shared/apiserver/meta/object-ref.ts';
import { type EnvValue, envValues, mapEnv } from '../../shared/release/secret/env.ts';
import type { DocumentRef } from '../../shared/apiserver/meta/document-kinds.ts';
import { pointerOf } from '../../shared/documents/pointer.ts';
import { valueAt } from '../../shared/apiserver/merge/select.ts';
import { SCHEMALESS } from '../../shared/apiserver/schema/schema.ts';
import { MASK } from '../../shared/release/secret/mask.ts';
import type { Json, JsonObject } from '../../shared/value/json.ts';
import { canonicalJson, parseJson } from '../../shared/value/json-text.ts';
import { storedKey } from '../access/control-client.ts';
import type { Env } from '../platform/env.ts';

// Each value under spec.env is sealed on its own before it reaches a Resource, which can then merge without an await.
// A sealed value reads `1.TAG.DIGEST.NONCE.CIPHERTEXT`, and differs each time that a value is sealed.

const VERSION = '1';

interface Sealed {
  /** Random. It stands for the value in baselines, which any reader may see. */
  readonly tag: string;
  /** Keyed, and equal for equal values of one field. It never leaves the Worker. */
  readonly digest: string;
  readonly nonce: string;
  readonly ciphertext: string;
}

interface Keys {
  readonly cipher: CryptoKey;
  readonly mac: CryptoKey;
}

const encoder = new TextEncoder();
let keys: Keys | undefined;

/** Seals all but masks. `tags` are those of an export, by pointer. */
export function seal(
  env: Env,
  ref: DocumentRef,
  document: JsonObject,
  tags?: ReadonlyMap<string, string>,
): Promise<JsonObject> {
  return convertEnv(env, document, async ({ path, value }, { cipher, mac }) => {
    if (value === MASK) return MASK;
    const [pointer, text] = [pointerOf(path), canonicalJson(value)];
    const place = placeOf(ref, pointer);
    const iv = crypto.getRandomValues(new Uint8Array(12));
    const parts = await Promise.all([
      crypto.subtle.sign('HMAC', mac, encoder.encode(`${place}\n${text}`)),
      crypto.subtle.encrypt(
        { name: 'AES-GCM', iv, additionalData: encoder.encode(place) },
        cipher,
        encoder.encode(text),
      ),
    ]);
    const [digest, ciphertext] = parts.map((bytes) => base64url.encode(new Uint8Array(bytes)));
    const tag = tags?.get(pointer) ?? base64url.encode(crypto.getRandomValues(new Uint8Array(9)));
    return [VERSION, tag, digest, base64url.encode(iv), ciphertext].join('.');
  });
}

export function unseal(env: Env, ref: DocumentRef, document: JsonObject): Promise<JsonObject> {
  return convertEnv(env, document, async ({ path, value }, { cipher }) => {
    const { nonce, ciphertext } = partsOf(value);
    const additionalData = encoder.encode(placeOf(ref, pointerOf(path)));
    const algorithm = { name: 'AES-GCM', iv: base64url.decode(nonce), additionalData };
    const bytes = await crypto.subtle.decrypt(algorithm, cipher, base64url.decode(ciphertext));
    return parseJson(new TextDecoder().decode(bytes));
  });
}

/** Puts the stored seal wherever the same value was sent. Without this, every value that is sent counts as a new one. */
export function withKnownValues(sent: JsonObject, stored: JsonObject | undefined): JsonObject {
  return mapEnv(sent, ({ path, value }) => {
    const held = valueAt(stored, path, SCHEMALESS);
    return value !== MASK && typeof held === 'string' && partsOf(held).digest === partsOf(value).digest ? held : value;
  });
}

export function withTagsOnly(document: JsonObject): JsonObject {
  return mapEnv(document, ({ value }) => partsOf(value).tag);
}

export function tagsOf(document: JsonObject): [pointer: string, tag: string][] {
  return envValues(document).map(({ path, value }) => [pointerOf(path), partsOf(value).tag]);
}

function partsOf(sealed: Json): Sealed {
  const [version, tag = '', digest = '', nonce = '', ciphertext = ''] =
    typeof sealed === 'string' ? sealed.split('.') : [];
  if (version !== VERSION) throw new Error('a value under spec.env is not sealed as this release seals it');
  return { tag, digest, nonce, ciphertext };
}

/** A seal opens only in the field that it was made for. */
function placeOf(ref: DocumentRef, pointer: string): string {
  return JSON.stringify([describeRef(ref), pointer]);
}

async function convertEnv(
  env: Env,
  document: JsonObject,
  convert: (found: EnvValue, keys: Keys) => Promise<Json>,
): Promise<JsonObject> {
  const values = envValues(document);
  if (values.length === 0) return document;
  const known = (keys ??= await deriveKeys(env));
  const converted = (await Promise.all(values.map((found) => convert(found, known)))).values();
  return mapEnv(document, () => converted.next().value ?? null);
}

async function deriveKeys(env: Env): Promise<Keys> {
  const root = await crypto.subtle.importKey('raw', await storedKey(env, 'encryption'), 'HKDF', false, ['deriveKey']);
  const derive = (purpose: string, type: SubtleCryptoImportKeyAlgorithm, uses: string[]): Promise<CryptoKey> => {
    const derivation = { name: 'HKDF', hash: 'SHA-256', salt: new Uint8Array(), info: encoder.encode(purpose) };
    return crypto.subtle.deriveKey(derivation, root, type, false, uses);
  };
  return {
    cipher: await derive('cipher', { name: 'AES-GCM', length: 256 }, ['encrypt', 'decrypt']),
    mac: await derive('mac', { name: 'HMAC', hash: 'SHA-256', length: 256 }, ['sign']),
  };
}
