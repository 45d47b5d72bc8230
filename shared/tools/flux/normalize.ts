import { CRD, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { ApiError } from '../../apiserver/meta/status.ts';
import { withStringDataFolded } from '../../release/desired-state.ts';
import { decodeBase64 } from '../../value/text/base64.ts';
import { isObject, type Json, type JsonObject, own, setOwn, stringIn, withIn } from '../../value/json.ts';

/** The groups of built-in kinds for which client-go has no types. */
const UNTYPED_GROUPS = [CRD.group, 'apiregistration.k8s.io'];
const CA_BUNDLE = ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'];
/** In base64, every certificate starts with these letters. */
const CERTIFICATE = /-----BEGIN CERTIFICATE-----\s+MI[\w+/=\s]{100,}-----END CERTIFICATE-----/;

/**
 * A manifest as kustomize-controller sends it. A built-in kind goes through its Go type, which drops unknown fields and
 * zero values, and spells quantities canonically.
 */
export function normalize(
  type: ResourceType,
  manifest: JsonObject,
  onUnknownField: (path: string) => void,
): JsonObject {
  const isRole = type.group === 'rbac.authorization.k8s.io' && type.kind.endsWith('Role');
  if (isRole || sameKind(type, CRD)) return manifest;
  const written = withIn(manifest, ['status'], undefined);
  if (type.definition || UNTYPED_GROUPS.includes(type.group)) return written;
  try {
    const folded = withStringDataFolded(type, written);
    return writtenMembers(folded, type.rules.decode(folded, onUnknownField));
  } catch (error) {
    // What does not fit its type is sent as it is, for the server to refuse.
    if (error instanceof ApiError) return written;
    throw error;
  }
}

/** Flux drops a CRD's `caBundle` that holds no certificate, so that the one which an injector wrote stays. */
export function withoutPlaceholderBundle(manifest: JsonObject): JsonObject {
  const bundle = sameKind(refOf(manifest), CRD) ? stringIn(manifest, ...CA_BUNDLE) : undefined;
  if (!bundle) return manifest;
  const bytes = decodeBase64(bundle);
  return CERTIFICATE.test(bytes ? new TextDecoder().decode(bytes) : bundle)
    ? manifest
    : withIn(manifest, CA_BUNDLE, undefined);
}

/** The decoded values of the written fields, so without the defaults, which only the server adds. */
function writtenMembers(written: JsonObject, decoded: JsonObject): JsonObject {
  const kept: JsonObject = {};
  for (const [key, value] of Object.entries(written)) {
    const member = own(decoded, key);
    const isDefaulted = !value && member !== value;
    if (member !== undefined && !isDefaulted) setOwn(kept, key, writtenPart(value, member));
  }
  return kept;
}

function writtenPart(written: Json, decoded: Json): Json {
  if (isObject(written) && isObject(decoded)) return writtenMembers(written, decoded);
  if (!Array.isArray(written) || !Array.isArray(decoded)) return decoded;
  return written.map((item, index) => writtenPart(item, decoded[index] ?? null));
}
