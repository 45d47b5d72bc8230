import { bytesToHex } from '@noble/hashes/utils.js';
import { type ObjectRef, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { gistOf } from '../../shared/release/live/gist.ts';
import { digestSecret, isSecret, type Mac } from '../../shared/release/secret/digest.ts';
import { finishPrehashes, prehashKeyOf } from '../../shared/release/secret/prehash.ts';
import type { JsonObject } from '../../shared/value/json.ts';
import { storedKey } from '../access/control-client.ts';
import type { Env } from '../platform/env.ts';

const HMAC = { name: 'HMAC', hash: 'SHA-256' };

/**
 * Each Secret has a key of its own. Otherwise whoever may try values on one Secret could confirm a guess at any other
 * that they can read, by comparing digests.
 */
async function secretKey(env: Env, { namespace, name }: ObjectRef): Promise<Uint8Array<ArrayBuffer>> {
  const root = await importKey(await storedKey(env, 'digest'));
  return new Uint8Array(await crypto.subtle.sign(HMAC, root, new TextEncoder().encode(`${namespace}/${name}`)));
}

export async function secretMac(env: Env, ref: ObjectRef): Promise<Mac> {
  return macWith(await secretKey(env, ref));
}

/** All of a Secret's key that may leave the Worker. */
export async function prehashKey(env: Env, ref: ObjectRef): Promise<string> {
  return prehashKeyOf(await secretKey(env, ref));
}

/** A Secret with digests in place of its prehashes and its values, and any other object as it is. */
export async function atTheDoor(env: Env, object: JsonObject): Promise<JsonObject> {
  if (!isSecret(object)) return object;
  const key = await secretKey(env, refOf(object));
  return digestSecret(finishPrehashes(object, key), await macWith(key));
}

/** What a mirror tells two states of an object apart by. `text` is the object as it is stored. */
export async function hashesOf(object: JsonObject, text: string): Promise<{ hash: string; gist?: string }> {
  const gist = gistOf(object);
  return { hash: await hashOf(text), gist: gist && (await hashOf(gist)) };
}

async function hashOf(text: string): Promise<string> {
  return bytesToHex(new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text))));
}

async function macWith(key: BufferSource): Promise<Mac> {
  const imported = await importKey(key);
  return async (bytes) => bytesToHex(new Uint8Array(await crypto.subtle.sign(HMAC, imported, bytes)));
}

function importKey(bytes: BufferSource): Promise<CryptoKey> {
  return crypto.subtle.importKey('raw', bytes, HMAC, false, ['sign']);
}
