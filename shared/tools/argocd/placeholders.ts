// argocd-vault-plugin fills placeholders from a vault, for which a configured command has no login.
import { refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import type { Manifest, UnknownValue } from '../../release/manifest/manifest.ts';
import { isObject, type Json, type JsonObject } from '../../value/json.ts';
import { base64ToText, textToBase64 } from '../../value/text/base64.ts';
import { annotationOf } from '../metadata.ts';

const INLINE = /<path:[^<>#]+#[^<>]+>/;
/** With a path in the object's annotation, a key is enough. */
const KEYED = /<[^<>\n]+>/;
const UNFILLED = { reason: 'it is a placeholder that argocd-vault-plugin fills', isStable: true };

export function withPlaceholdersMarked(manifest: Manifest): Manifest {
  const annotation = (name: string): string | undefined => annotationOf(manifest.object, `avp.kubernetes.io/${name}`);
  if (annotation('ignore') === 'true') return manifest;
  const placeholder = annotation('path') ? KEYED : INLINE;
  const isSecret = sameKind(refOf(manifest.object), SECRET);
  const unknownValues: UnknownValue[] = [];
  const visit = (value: Json, at: UnknownValue['at']): Json => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...at, index]));
    if (isObject(value)) return members(value, at);
    if (typeof value !== 'string') return value;
    const isEncoded = isSecret && at[0] === 'data';
    const text = isEncoded && !placeholder.test(value) ? (base64ToText(value) ?? '') : value;
    if (!placeholder.test(text)) return value;
    unknownValues.push({ at, ...UNFILLED, from: [annotation('path'), annotation('secret-version')].join() });
    return isEncoded ? textToBase64(text) : value;
  };
  const members = (object: JsonObject, at: UnknownValue['at']): JsonObject =>
    Object.fromEntries(Object.entries(object).map(([key, member]) => [key, visit(member, [...at, key])]));
  const object = members(manifest.object, []);
  return unknownValues.length > 0 ? { ...manifest, object, unknownValues } : manifest;
}
