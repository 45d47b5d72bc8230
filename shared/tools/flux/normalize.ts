import { CRD, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import { ApiError } from '../../apiserver/meta/status.ts';
import type { ResourceType } from '../../apiserver/schema/resource-type.ts';
import { withStringDataFolded } from '../../release/desired-state.ts';
import { isObject, type Json, type JsonObject, own, setOwn, stringIn, withIn } from '../../value/json.ts';
import { base64ToText } from '../../value/text/base64.ts';
import { unlessThrown } from '../../value/unless-thrown.ts';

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
  const folded = withStringDataFolded(type, written);
  const decoded = unlessThrown(ApiError, () => type.rules.decode(folded, onUnknownField));
  // What does not fit its type is sent as it is, for the server to refuse.
  return decoded ? writtenMembers(folded, decoded) : written;
}

/** Flux drops a CRD's `caBundle` that holds no certificate, so that the one which an injector wrote stays. */
export function withoutPlaceholderBundle(manifest: JsonObject): JsonObject {
  const bundle = sameKind(refOf(manifest), CRD) ? stringIn(manifest, ...CA_BUNDLE) : undefined;
  if (!bundle) return manifest;
  return CERTIFICATE.test(base64ToText(bundle) ?? bundle) ? manifest : withIn(manifest, CA_BUNDLE, undefined);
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
