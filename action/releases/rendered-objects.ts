import { type ObjectRef, refKey, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import type { Release } from '../../shared/release/release.ts';
import { deletingSettings } from '../../shared/tools/argocd/pruning.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import { type JsonObject, withIn } from '../../shared/value/json.ts';
import type { Rendered } from './cluster-view.ts';
import type { RenderedRelease, Sides } from './declared-release.ts';

/** Kept, so that a later round finds the very same object and knows that nothing has changed. */
const placed = new WeakMap<JsonObject, Map<string, JsonObject>>();

/** What these releases say of each object, by cluster. Controllers read only namespaced objects, so all count as such. */
export function renderedObjects(releases: readonly Sides<RenderedRelease>[]): Map<string, Map<string, Rendered>> {
  const clusters = new Map<string, Map<string, Rendered>>();
  const note = (
    release: RenderedRelease,
    manifest: Manifest,
    say: (object: JsonObject, known?: Rendered) => Omit<Rendered, 'ref'>,
  ): void => {
    const objects = keptIn(clusters, release.declared.destination, () => new Map());
    const object = inNamespace(manifest.object, release.options.namespace ?? 'default');
    const ref: ObjectRef = refOf(object);
    const known = objects.get(refKey(ref));
    objects.set(refKey(ref), { ...known, ref, ...say(object, known) });
  };
  const formerOwners = new Map<Manifest | undefined, Release>();
  for (const { base, head } of releases) {
    if (!base || head?.failure) continue;
    for (const manifest of allOf(base)) {
      formerOwners.set(manifest, head ?? base);
      note(base, manifest, (object, known) => ({ base: object, manifests: { ...known?.manifests, base: manifest } }));
    }
  }
  for (const { head } of releases) {
    if (!head || head.failure) continue;
    for (const manifest of allOf(head)) {
      note(head, manifest, (object, known) => {
        const former = formerOwners.get(known?.manifests?.base);
        const owners = { options: head.options, movedFrom: former === head ? undefined : former?.options };
        const isRemade = known?.base && deletingSettings(owners, known.base) !== undefined;
        return { head: object, manifests: { ...known?.manifests, head: manifest }, isRemade };
      });
    }
  }
  for (const { base, head } of releases) {
    const current = head ?? base;
    if (!current?.options.prune || head?.failure) continue;
    for (const manifest of current.inventory ?? base?.manifests ?? []) {
      note(current, manifest, (_, known) => ({ head: known?.head ?? null, spares: current.declared.spares }));
    }
  }
  return clusters;
}

function allOf({ manifests, definitions = [] }: Release): Manifest[] {
  return [...definitions, ...manifests];
}

function inNamespace(object: JsonObject, namespace: string): JsonObject {
  if (refOf(object).namespace) return object;
  const copies = placed.get(object) ?? new Map<string, JsonObject>();
  placed.set(object, copies);
  return keptIn(copies, namespace, () => withIn(object, ['metadata', 'namespace'], namespace));
}
