/** Making a decoder takes longer than decoding a small file. */
const UTF_8 = decoderOf('utf-8');

/** A file's text, whether it was saved as UTF-8 or UTF-16. Undefined if it is neither. */
export function decodeText(bytes: Uint8Array): string | undefined {
  const { 0: first, 1: second } = bytes;
  // Without a byte order mark, the zero half of the first character gives UTF-16 away.
  const isBigEndian = (first === 0xfe && second === 0xff) || first === 0;
  const isLittleEndian = (first === 0xff && second === 0xfe) || second === 0;
  try {
    return (isBigEndian ? decoderOf('utf-16be') : isLittleEndian ? decoderOf('utf-16le') : UTF_8).decode(bytes);
  } catch {
    return undefined;
  }
}

function decoderOf(encoding: string): { decode(bytes: Uint8Array): string } {
  return new TextDecoder(encoding, { fatal: true, ignoreBOM: false });
}
