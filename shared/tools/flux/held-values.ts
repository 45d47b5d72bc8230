// Variables and Helm values come from ConfigMaps and Secrets. A Secret in the cluster is never read for its values, so a
// forecast is the same from a kubeconfig and from a mirror, and a pull request cannot make it print one.
import type { Lookup } from '../../release/live/live-source.ts';
import { isEncrypted } from '../../release/manifest/classify.ts';
import type { Manifest, UnknownValue } from '../../release/manifest/manifest.ts';
import { describeRef, type ObjectRef } from '../../apiserver/meta/object-ref.ts';
import { base64ToText } from '../../value/text/base64.ts';
import { sha256 } from '../../value/text/sha256.ts';
import { type JsonObject, objectIn, scalarsIn } from '../../value/json.ts';

/** Why a value cannot be known, and where it comes from. */
export type Doubt = Pick<UnknownValue, 'reason' | 'from'>;

export type Value = { readonly text: string; readonly isSecret?: boolean } | Doubt;

/** What one ConfigMap or Secret holds. */
export type Held =
  | { readonly state: 'absent' }
  /** Not even its keys are known. */
  | ({ readonly state: 'unread' } & Doubt)
  | { readonly state: 'present'; readonly values: Readonly<Record<string, Value>> };

export const SOPS_VALUE = 'ENC[AES256_GCM,';

/** `lookup` is the object as one side of the change leaves it, and `manifest` what that side renders of it. */
export function heldIn(ref: ObjectRef, lookup: Lookup, manifest: Manifest | undefined): Held {
  const name = describeRef(ref);
  if (lookup.state === 'absent') return lookup;
  if (lookup.state !== 'present')
    return { state: 'unread', reason: `${name} cannot be read (${lookup.reason})`, from: name };
  const filled = manifest?.unknownValues?.find(({ at }) => at.length === 1 && at[0] === 'data');
  if (filled) return { state: 'unread', reason: filled.reason, from: filled.from };
  const isSecret = ref.kind === 'Secret';
  const written = textsIn(isSecret ? manifest?.object : lookup.object, isSecret);
  const isSealed = manifest !== undefined && isEncrypted(manifest.object);

  const valueOf = (key: string): Value => {
    const text = written.get(key);
    if (text === undefined) return { reason: `it comes from ${name}`, from: name };
    // SOPS keeps the cipher text of a value that was not edited.
    const from = `${name} ${sha256(text)}`;
    if (isSealed && text.includes(SOPS_VALUE)) return { reason: `it comes from ${name}, which is encrypted`, from };
    const doubts = manifest?.unknownValues?.filter(({ at }) => at[1] === key) ?? [];
    // A ConfigMap's text is of use with the expressions in it, which `inheritedDoubts` follows.
    if (isSecret && doubts.length > 0) return joinedDoubt([...doubts, { reason: '', from }]);
    return { text, isSecret: isSecret || manifest?.secrets?.some((secret) => text.includes(secret)) };
  };
  const keys = new Set([...Object.keys(objectIn(lookup.object, 'data') ?? {}), ...written.keys()]);
  return { state: 'present', values: Object.fromEntries([...keys].map((key) => [key, valueOf(key)])) };
}

function textsIn(object: JsonObject | undefined, isSecret: boolean): Map<string, string> {
  const entries = (field: string): [string, string][] =>
    Object.entries(objectIn(object, field) ?? {}).map(([key, text]) => [key, scalarsIn(text).join()]);
  if (!isSecret) return new Map(entries('data'));
  const decoded = entries('data').map(([key, text]): [string, string] => [key, base64ToText(text) ?? text]);
  return new Map([...decoded, ...entries('stringData')]);
}

/** For a value that rests on several that are unknown. */
export function joinedDoubt(doubts: readonly Doubt[]): Doubt {
  const origins = [...new Set(doubts.flatMap(({ from }) => from ?? []))].sort();
  return { reason: doubts[0]?.reason ?? '', ...(origins.length > 0 && { from: origins.join() }) };
}
