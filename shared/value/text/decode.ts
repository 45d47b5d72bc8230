import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

/** A file's text as kubectl reads it: UTF-8, unless a byte-order mark says UTF-16. Undefined for other bytes. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    return undefined;
  }
}
