// A digest is an HMAC: an outer hash, under one half of the key, of an inner hash of the value, under the other half.
// A client is given the inner half alone. Its prehash hides the value from the Worker, which finishes it to the very
// digest that the value would have given. Without the outer half, no client can test a guess against a digest.
import { _SHA256, sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, concatBytes, hexToBytes } from '@noble/hashes/utils.js';
import { parseStored, stringifyJson } from '../../value/json-text.ts';
import type { JsonObject } from '../../value/json.ts';
import { base64ToText, decodeBase64, encodeBase64, textToBase64 } from '../../value/text/base64.ts';
import type { Mac } from './digest.ts';

/** A prehash is as long as a hash in hexadecimal, so that a value which was too large stays too large. */
const PREFIX = 'fieldgate-prehashed-';
const PREHASH = new RegExp(`${PREFIX}([A-Za-z0-9+/]{43}=)`, 'g');
/** Either form of a digest, as it stands in `data`. */
const ENCODED_DIGEST = new RegExp(`(?:${['digest', '{"dige'].map(textToBase64).join('|')})[A-Za-z0-9+/]+=*`, 'g');

const BLOCK_BYTES = 64;
const [INNER_PAD, OUTER_PAD] = [0x36, 0x5c];

/** SHA-256 that can stop after its first block, and go on elsewhere. The state does not tell what the block was. */
class Resumable extends _SHA256 {
  static stateAfter(block: Uint8Array): Uint8Array {
    const view = new DataView(new ArrayBuffer(32));
    for (const [index, word] of new Resumable().update(block).S.entries()) view.setInt32(4 * index, word);
    return new Uint8Array(view.buffer);
  }

  static from(state: Uint8Array): Resumable {
    const [hash, view] = [new Resumable(), new DataView(state.slice().buffer)];
    hash.S.set(hash.S.map((_, index) => view.getInt32(4 * index)));
    hash.length = BLOCK_BYTES;
    return hash;
  }
}

/** The inner half of a Secret's key, in hexadecimal. */
export function prehashKeyOf(key: Uint8Array): string {
  return bytesToHex(Resumable.stateAfter(padded(key, INNER_PAD)));
}

/** With this, `digestSecret` leaves a prehash wherever it would leave a hash. */
export function prehashMac(prehashKey: string): Mac {
  const state = hexToBytes(prehashKey);
  return async (bytes) => PREFIX + encodeBase64(Resumable.from(state).update(bytes).digest());
}

/** A Secret with each of its prehashes finished, also within a copy of its manifest. */
export function finishPrehashes(secret: JsonObject, key: Uint8Array): JsonObject {
  const outer = padded(key, OUTER_PAD);
  const finish = (text: string): string =>
    text.replace(PREHASH, (_, inner: string) =>
      bytesToHex(sha256(concatBytes(outer, decodeBase64(inner) ?? new Uint8Array()))),
    );
  const sent = stringifyJson(secret);
  const finished = finish(sent).replace(ENCODED_DIGEST, (encoded) => {
    const text = base64ToText(encoded);
    return text?.includes(PREFIX) ? textToBase64(finish(text)) : encoded;
  });
  return finished === sent ? secret : parseStored(finished);
}

function padded(key: Uint8Array, pad: number): Uint8Array {
  return Uint8Array.from({ length: BLOCK_BYTES }, (_, index) => (key[index] ?? 0) ^ pad);
}
