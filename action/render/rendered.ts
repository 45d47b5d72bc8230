import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import {
  EMPTY,
  ManifestError,
  type ManifestFile,
  NO_MANIFEST,
  type ParsedDocuments,
  readManifests,
} from '../../shared/release/manifest/read-manifests.ts';

/** A piece of a renderer's output, and the file that it came from. */
export interface RenderedText {
  readonly text: string;
  readonly file: string | undefined;
}

/** Output has no lines that a user could look up, so its manifests get none. */
export function readRendered(pieces: readonly RenderedText[], parsed?: ParsedDocuments): ManifestFile {
  const manifests: Manifest[] = [];
  const encrypted: Manifest[] = [];
  let skipped: string | undefined;
  for (const { text, file } of pieces) {
    const read = readPiece(text, file, parsed);
    for (const { object, repeatedKeys } of read.manifests) {
      manifests.push({ object, file, ...(repeatedKeys && { repeatedKeys: repeatedKeys.map(({ key }) => ({ key })) }) });
    }
    for (const { object } of read.encrypted ?? []) encrypted.push({ object, file });
    if (read.skipped !== EMPTY) skipped ??= read.skipped;
  }
  return { manifests, encrypted, skipped };
}

export function refuseEmpty(rendered: ManifestFile, file: string | undefined): ManifestFile {
  if (rendered.manifests.length === 0 && !rendered.skipped) throw new ManifestError('the render is empty', file);
  return rendered;
}

function readPiece(text: string, file: string | undefined, parsed?: ParsedDocuments): ManifestFile {
  try {
    const read = readManifests(text, { parsed });
    if (read.skipped === NO_MANIFEST) throw new ManifestError('a document has no "apiVersion" and "kind"');
    return read;
  } catch (error) {
    throw error instanceof ManifestError ? new ManifestError(`in the rendered output, ${error.problem}`, file) : error;
  }
}
