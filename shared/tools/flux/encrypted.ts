import { isEncrypted } from '../../release/manifest/classify.ts';
import type { Manifest, UnknownValue } from '../../release/manifest/manifest.ts';
import { type ManifestFile, ManifestError } from '../../release/manifest/read-manifests.ts';
import { describeRef, refOf } from '../../apiserver/meta/object-ref.ts';
import { isSecret } from '../../release/secret/digest.ts';
import { base64ToText } from '../../value/text/base64.ts';
import { isObject, type Json, objectIn, stringIn, scalarsIn } from '../../value/json.ts';
import { SOPS_VALUE } from './held-values.ts';
import { NAME_HASH } from './inventory.ts';
import { KUSTOMIZE_GROUP } from './references.ts';

/**
 * Sets apart the Secrets that Kustomize generated from encrypted files. Flux decrypts those files first, so the hash in
 * such a Secret's name is another, wherever that name stands.
 */
export function withEncryptedApart(built: ManifestFile, decrypts: boolean): ManifestFile {
  const { manifests, encrypted = [] } = built;
  if (!decrypts) {
    refuseEncrypted(encrypted);
    return built;
  }
  const generated = manifests.filter(holdsEncryptedFile);
  const names = new Set(generated.map(({ object }) => refOf(object).name).filter((name) => NAME_HASH.test(name)));
  const marked = (manifest: Manifest): Manifest => {
    const unknownValues = names.size > 0 ? placesOf(names, manifest.object, []) : [];
    return unknownValues.length > 0 ? { ...manifest, unknownValues } : manifest;
  };
  const sealed = generated.map((each) => marked({ ...each, object: { ...each.object, sops: { mac: '' } } }));
  return {
    manifests: manifests.filter((each) => !generated.includes(each)).map(marked),
    encrypted: [...encrypted, ...sealed],
  };
}

function refuseEncrypted(encrypted: readonly Manifest[]): void {
  for (const { object, file } of encrypted) {
    const isLeft =
      stringIn(object, 'metadata', 'annotations', `${KUSTOMIZE_GROUP}/decrypt`)?.toLowerCase() === 'disabled';
    if (!isSecret(object) || isLeft) continue;
    const problem = `${describeRef(refOf(object))} is encrypted with SOPS, and its Kustomization has no "decryption"`;
    throw new ManifestError(problem, file);
  }
}

function holdsEncryptedFile({ object }: Manifest): boolean {
  if (!isSecret(object) || isEncrypted(object)) return false;
  return scalarsIn(objectIn(object, 'data')).some((text) => base64ToText(text)?.includes(SOPS_VALUE));
}

function placesOf(names: ReadonlySet<string>, value: Json, at: UnknownValue['at']): UnknownValue[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => placesOf(names, item, [...at, index]));
  if (isObject(value)) return Object.entries(value).flatMap(([key, member]) => placesOf(names, member, [...at, key]));
  const reason = 'the name holds the hash of a file that is encrypted';
  return typeof value === 'string' && names.has(value) ? [{ at, reason, isStable: true }] : [];
}
