// What git holds and the rehearsal did not write: Secrets that are encrypted or not in the live data, and all that is
// refused or unknown. Such an object has a finding of its own, and is not missing besides.
import { type ObjectRef, refKey, refOf, sameKind, SECRET } from '../../../apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../../apiserver/schema/resource-type.ts';
import { isEncrypted } from '../../../release/manifest/classify.ts';
import type { Manifest } from '../../../release/manifest/manifest.ts';
import { DEPLOYERS } from '../../../release/options.ts';
import { type Release, releaseKey } from '../../../release/release.ts';
import { chooseDeployer } from '../../../tools/choose.ts';
import { type JsonObject, withIn } from '../../../value/json.ts';
import type { RehearsedChange } from '../check.ts';
import type { Edit } from '../graph/graph.ts';

export interface Unwritten {
  /** By their keys. A Secret is in `secrets` instead. */
  readonly others: ReadonlySet<string>;
  /** From the base's manifest to the head's, which may be the same. */
  readonly secrets: ReadonlyMap<string, Edit>;
}

export function unwrittenIn(change: RehearsedChange): Unwritten {
  const { releases, objects, graph, admission } = change;
  const { kinds } = admission.surroundings.cluster;
  const [others, secrets] = [new Set<string>(), new Map<string, Edit>()];
  const placed = ({ object }: Manifest, { options }: Release): ObjectRef => {
    const ref = refOf(object);
    return { ...ref, namespace: kinds.isNamespaced(ref) ? ref.namespace || options.namespace || 'default' : '' };
  };
  const addSecret = (release: Release, ref: ObjectRef, before?: Manifest, after?: Manifest): void => {
    const type = kinds.anyVersionOf(SECRET);
    const [old, next] = [before, after].map(
      (each) => each && withIn(each.object, ['metadata', 'namespace'], ref.namespace),
    );
    if (!type || (old && !next && !isPruned(change, release, type, old))) return;
    secrets.set(refKey(ref), { release, ref, type, before: old, after: next });
  };
  const definitionsOf = (all: readonly Release[]): { release: Release; ref: ObjectRef; manifest: Manifest }[] =>
    all.flatMap((release) =>
      (release.definitions ?? []).map((manifest) => ({ release, manifest, ref: placed(manifest, release) })),
    );
  const isSealed = ({ ref, manifest }: { ref: ObjectRef; manifest: Manifest }): boolean =>
    sameKind(ref, SECRET) && isEncrypted(manifest.object);

  const rehearsed = new Set([...objects.keys()].map(({ ref }) => refKey(ref)));
  const sealed = new Map(
    definitionsOf(releases.base ?? [])
      .filter(isSealed)
      .map((each) => [refKey(each.ref), each]),
  );
  for (const each of definitionsOf(releases.head)) {
    if (isSealed(each)) addSecret(each.release, each.ref, sealed.get(refKey(each.ref))?.manifest, each.manifest);
    else if (!rehearsed.has(refKey(each.ref))) others.add(refKey(each.ref));
    sealed.delete(refKey(each.ref));
  }
  for (const [key, { release, ref, manifest }] of sealed) {
    const next = releases.head.find(({ id }) => releaseKey(id) === releaseKey(release.id));
    if (!rehearsed.has(key) && !next?.failure) addSecret(next ?? release, ref, manifest);
  }
  for (const [{ release, ref, manifest, base, leavesGit }, { outcome, cause }] of objects) {
    if (graph.editOf(ref) || outcome === 'unchanged' || outcome === 'update') continue;
    if (!sameKind(ref, SECRET) || cause !== 'no-live-data') {
      if (!leavesGit) others.add(refKey(ref));
    } else addSecret(release, ref, base ?? sealed.get(refKey(ref))?.manifest, leavesGit ? undefined : manifest);
  }
  return { others, secrets };
}

/** The manifest stands in for the live object. */
function isPruned({ objects }: RehearsedChange, release: Release, type: ResourceType, manifest: JsonObject): boolean {
  const [, neighbour] = [...objects].find(([each, { deployer }]) => each.release === release && deployer) ?? [];
  const deployer = DEPLOYERS.find((name) => name === neighbour?.deployer) ?? release.options.deployer;
  const managed = { options: { ...release.options, deployer }, type, ref: refOf(manifest), manifest, live: manifest };
  const { prunes, sparedBy } = chooseDeployer({ ...managed, leavesGit: true, owners: [] }, () => undefined);
  return Boolean(release.options.prune ?? prunes) && !sparedBy;
}
