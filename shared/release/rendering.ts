import { describeRef, refOf } from '../apiserver/meta/object-ref.ts';
import { equal } from '../value/json.ts';
import { ENCRYPTED, isEncrypted } from './manifest/classify.ts';
import type { ManifestFile } from './manifest/read-manifests.ts';
import type { Rendering } from './release.ts';
import type { SkippedFile, Unchecked } from './report/report.ts';

/** What a deployer gets from these files, in their order. */
export function renderingOf(files: readonly ManifestFile[]): Rendering {
  const encrypted = files.flatMap((file) => file.encrypted ?? []);
  const unchecked = encrypted.map(({ object, file }): Unchecked => {
    const place = file === undefined ? '' : ` in ${file}`;
    return { code: 'encrypted', message: `${describeRef(refOf(object))}${place} is encrypted with SOPS.` };
  });
  return { manifests: files.flatMap(({ manifests }) => manifests), definitions: encrypted, unchecked };
}

/** The files of the encrypted objects that a change adds or edits, which must not pass for unchanged. */
export function editedEncryptedFiles({ definitions = [] }: Rendering, base: Rendering | undefined): SkippedFile[] {
  const edited = definitions.filter(
    ({ object }) => isEncrypted(object) && !base?.definitions?.some((old) => equal(old.object, object)),
  );
  return [...new Set(edited.flatMap(({ file }) => file ?? []))].map((file) => ({ file, reason: ENCRYPTED }));
}

/** Several renderings that are deployed as one. One that failed fails the whole. */
export function joinedRendering(parts: readonly Rendering[]): Rendering {
  const failure = parts.find((part) => part.failure)?.failure;
  if (failure) return { manifests: [], failure };
  return {
    manifests: parts.flatMap(({ manifests }) => manifests),
    definitions: parts.flatMap(({ definitions = [] }) => definitions),
    unchecked: parts.flatMap(({ unchecked = [] }) => unchecked),
    charts: parts.flatMap(({ charts = [] }) => charts),
    takesSecretValues: parts.some((part) => part.takesSecretValues),
  };
}
