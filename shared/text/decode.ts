import { rememberingCommon } from '../value/remember.ts';

/** Making a decoder takes longer than decoding a small file. */
const decoderOf = rememberingCommon((encoding) => new TextDecoder(encoding, { fatal: true, ignoreBOM: false }));

/** A file's text, whether it was saved as UTF-8 or UTF-16. Undefined if it is neither. */
export function decodeText(bytes: Uint8Array): string | undefined {
  const { 0: first, 1: second } = bytes;
  // Without a byte order mark, the zero half of the first character gives UTF-16 away.
  const isBigEndian = (first === 0xfe && second === 0xff) || first === 0;
  const isLittleEndian = (first === 0xff && second === 0xfe) || second === 0;
  const encoding = isBigEndian ? 'utf-16be' : isLittleEndian ? 'utf-16le' : 'utf-8';
  try {
    return decoderOf(encoding).decode(bytes);
  } catch {
    return undefined;
  }
}
