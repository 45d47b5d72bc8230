import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { parseStored, stringifyJson } from '../../shared/value/json-text.ts';
import type { Exchange } from './exchange.ts';

export const RECORDINGS = join(import.meta.dirname, 'recorded');

/** A line of a recording: a CRD is installed, or the server answers a write. A write meets what the last one of its name left. */
export type Line = { define: any } | ({ apiVersion: string; kind: string } & Exchange);

export const recordings = () => readdirSync(RECORDINGS).sort();

export function readRecording(file: string): Line[] {
  const bytes = readFileSync(join(RECORDINGS, file));
  const text = (file.endsWith('.br') ? brotliDecompressSync(bytes) : bytes).toString();
  return text.trimEnd().split('\n').map(parseStored) as Line[];
}

export function writeRecording(file: string, lines: Line[]) {
  const text = lines
    .map((line) => `${stringifyJson('refusal' in line ? { ...line, after: undefined } : line)}\n`)
    .join('');
  writeFileSync(join(RECORDINGS, file), file.endsWith('.br') ? brotliCompressSync(text) : text);
}
