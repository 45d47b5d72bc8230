import { sha256 as hash } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';

/**
 * SHA-256 of a text's UTF-8, in hexadecimal. Web Crypto will not do here: it is asynchronous, and a Durable Object must
 * not await between reading an object and writing it.
 */
export function sha256(text: string): string {
  return bytesToHex(hash(new TextEncoder().encode(text)));
}
