import type { Manifest } from '../../release/manifest/manifest.ts';
import type { ObjectRef } from '../../apiserver/meta/object-ref.ts';
import { type JsonObject, stringIn } from '../../value/json.ts';
import type { Held } from './held-values.ts';

export const KUSTOMIZE_GROUP = 'kustomize.toolkit.fluxcd.io';
export const HELM_GROUP = 'helm.toolkit.fluxcd.io';
export const SOURCE_GROUP = 'source.toolkit.fluxcd.io';

/** One entry of `substituteFrom` or `valuesFrom`, with what it leads to. */
export interface Reference {
  readonly entry: JsonObject;
  readonly ref: ObjectRef;
  readonly held: Held;
  /** The object as the change renders it, if it does. */
  readonly manifest?: Manifest;
}

/** The object that a reference names. Without a namespace of its own, it is in `namespace`. */
export function refIn(reference: JsonObject | undefined, group: string, namespace: string): ObjectRef {
  return {
    group,
    kind: stringIn(reference, 'kind') ?? '',
    namespace: stringIn(reference, 'namespace') || namespace,
    name: stringIn(reference, 'name') ?? '',
  };
}
