import { type ObjectRef, refKey } from '../../apiserver/meta/object-ref.ts';
import { type Cluster, objectOf } from '../../cluster/cluster.ts';
import { isEncrypted } from '../../release/manifest/classify.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import { type Release, releaseKey, type Releases } from '../../release/release.ts';
import { isSecret } from '../../release/secret/digest.ts';
import { declarersOf, deployersOf, secretTakers } from '../../tools/flux/secret-sources.ts';

interface Deployed {
  readonly release: Release;
  readonly ref: ObjectRef;
  readonly base?: Manifest;
}

/** Marks the objects whose release may take a value from a Secret: on either side of the change, or as it is live. */
export async function withSecretTakersMarked<T extends Deployed>(
  objects: readonly T[],
  { head, base = [] }: Releases,
  cluster: Cluster,
): Promise<(T & { readonly takesSecretValues: boolean })[]> {
  const releases = [...base, ...head];
  const labelled = objects.map(({ ref }) => deployersOf(objectOf(cluster.live(ref))));
  const live = await secretTakers(
    [...releases.flatMap(({ id }) => declarersOf(id)), ...labelled.flat()],
    cluster.source,
  );
  const takers = releases.filter(
    (release) =>
      rendersSecretValues(release) ||
      // One that deploys from another cluster, and does not render, cannot be asked.
      declarersOf(release.id).some((ref) => live.get(refKey(ref)) ?? release.failure !== undefined),
  );
  const keys = new Set(takers.map(({ id }) => releaseKey(id)));
  const manifests = new Set(takers.flatMap((release) => release.manifests));
  return objects.map((object, index) => ({
    ...object,
    takesSecretValues:
      keys.has(releaseKey(object.release.id)) ||
      (object.base !== undefined && manifests.has(object.base)) ||
      (labelled[index] ?? []).some((ref) => live.get(refKey(ref))),
  }));
}

/** A variable that nothing here gives a value may get it from a Secret too, and what SOPS encrypts is as secret. */
export function rendersSecretValues(release: Release): boolean {
  const { takesSecretValues, manifests, inventory = [], definitions = [] } = release;
  if (definitions.some(({ object }) => isEncrypted(object) && !isSecret(object))) return true;
  const isMarked = ({ secrets, partial, unknownValues = [] }: Manifest): boolean =>
    secrets !== undefined || partial !== undefined || unknownValues.some(({ isStable }) => isStable);
  return takesSecretValues === true || manifests.some(isMarked) || inventory.some(isMarked);
}
