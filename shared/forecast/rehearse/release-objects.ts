import { isDocument } from '../../apiserver/meta/document-kinds.ts';
import { namespaceRef, type ObjectRef, refKey, refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import { Cluster } from '../../cluster/cluster.ts';
import type { LiveSource } from '../../release/live/live-source.ts';
import { classify, isEncrypted } from '../../release/manifest/classify.ts';
import { isMember, type Manifest } from '../../release/manifest/manifest.ts';
import type { PlanOptions } from '../../release/options.ts';
import { type Release, releaseKey, type Releases } from '../../release/release.ts';
import { NAME_HASH } from '../../tools/flux/inventory.ts';
import { groupedBy } from '../../value/grouping.ts';
import { stringIn, withIn } from '../../value/json.ts';
import { readablePart } from './readable-part.ts';
import { withSecretTakersMarked } from './secret-takers.ts';

/** One object of a release, with what both sides of the change say of it. */
export interface ReleaseObject {
  readonly release: Release;
  readonly ref: ObjectRef;
  readonly apiVersion: string;
  readonly manifest: Manifest;
  /** If so, `manifest` is its last one. */
  readonly leavesGit?: boolean;
  readonly base?: Manifest;
  /** Whether the base is known, even if it lacks this object. */
  readonly hasBase?: boolean;
  /** If the base manifest was another release's: the settings that this has after the change. */
  readonly movedFrom?: PlanOptions;
  /** For a generated ConfigMap that leaves git: the one that has its name with another hash. */
  readonly successor?: Manifest;
  /** Whether its deployer may have put a Secret's value into it. */
  readonly takesSecretValues?: boolean;
  /** The other manifests that define the same object after the change. */
  readonly twins?: { readonly count: number; readonly example: Manifest };
}

/** Pairs each manifest of head with its base, finds the objects that leave git, and reads them all from the cluster. */
export async function releaseObjects(
  releases: Releases,
  source: LiveSource,
): Promise<{ objects: ReleaseObject[]; encrypted: ReleaseObject[]; cluster: Cluster }> {
  const { head, base = [] } = releases;
  const all = [...base, ...head].flatMap(({ manifests, definitions = [], inventory = [] }) =>
    [...inventory, ...definitions, ...manifests].map(({ object }) => object),
  );
  const cluster = await Cluster.open(source, all);
  for (const { object } of head.flatMap(({ definitions = [] }) => definitions)) cluster.assume(object);
  const objects = paired(releases, cluster);
  const encrypted = encryptedObjects(releases, cluster);
  const namespaces = encrypted.flatMap(({ ref }) => (ref.namespace ? namespaceRef(ref.namespace) : []));
  await cluster.read([...objects.map(({ ref }) => ref), ...namespaces]);
  const marked = await withSecretTakersMarked(objects, releases, cluster);
  return { objects: await withDigestedSecrets(marked, cluster), encrypted, cluster };
}

/** The files of SOPS that show which object of a cluster they hold. */
function encryptedObjects({ head, base = [] }: Releases, cluster: Cluster): ReleaseObject[] {
  const isIdentified = (manifest: Manifest): boolean => {
    const [readable, ref] = [readablePart(manifest).object, refOf(manifest.object)];
    return classify(readable).is === 'manifest' && refKey(refOf(readable)) === refKey(ref) && !isDocument(ref);
  };
  const objectsOf = (releases: readonly Release[]): ReleaseObject[] =>
    releases.flatMap((release) =>
      (release.definitions ?? [])
        .filter((manifest) => isEncrypted(manifest.object) && isIdentified(manifest))
        .map((manifest) => named(manifest, release, cluster)),
    );
  const before = byObject(objectsOf(base));
  return objectsOf(head).map((object) => ({ ...object, base: before.get(refKey(object.ref))?.at(-1)?.manifest }));
}

function paired({ head, base }: Releases, cluster: Cluster): ReleaseObject[] {
  const objectsOf = (releases: readonly Release[], part: 'manifests' | 'definitions' | 'inventory'): ReleaseObject[] =>
    releases.flatMap((release) => (release[part] ?? []).map((manifest) => named(manifest, release, cluster)));
  const present = objectsOf(head, 'manifests');
  const defined = byObject([...present, ...objectsOf(head, 'definitions')]);
  const before = byObject(objectsOf(base ?? [], 'manifests'));
  const unreadable = new Set(base?.filter(({ failure }) => failure).map(({ id }) => releaseKey(id)));
  const current = new Map(head.map((release) => [releaseKey(release.id), release]));

  const kept = present.map((object): ReleaseObject => {
    const { release, ref } = object;
    const earlier = before.get(refKey(ref)) ?? [];
    const own = earlier.findLast((each) => releaseKey(each.release.id) === releaseKey(release.id));
    const former = own ? undefined : earlier.at(-1)?.release;
    const definitions = defined.get(refKey(ref)) ?? [];
    const twin = definitions.find((other) => other !== object);
    return {
      base: (own ?? earlier.at(-1))?.manifest,
      ...object,
      hasBase: base !== undefined && !release.isUnversioned && !unreadable.has(releaseKey(release.id)),
      movedFrom: former && (current.get(releaseKey(former.id)) ?? former).options,
      twins: twin && { count: definitions.length - 1, example: twin.manifest },
    };
  });

  const failed = new Set(head.filter(({ failure }) => failure).map(({ id }) => releaseKey(id)));
  const gone = (base ?? []).filter(({ id }) => !current.has(releaseKey(id)));
  const recorded = [...head, ...gone].filter(({ inventory }) => inventory);
  const recordedKeys = new Set(
    recorded.flatMap(({ id, isInventoryPartial }) => (isInventoryPartial ? [] : releaseKey(id))),
  );
  const candidates = [
    ...[...before.values()]
      .flat()
      .filter(({ release, manifest }) => isMember(manifest) && !recordedKeys.has(releaseKey(release.id))),
    ...objectsOf(recorded, 'inventory'),
  ].filter(
    // A member that goes is deleted by its stack, or stays with it.
    ({ release, ref, manifest }) => !defined.has(refKey(ref)) && !failed.has(releaseKey(release.id)) && !manifest.stack,
  );
  const generated = groupedBy(
    kept.filter(({ base }) => !base),
    familyOf,
  );
  const removed = [...new Map(candidates.map((object) => [refKey(object.ref), object])).values()].map((object) => {
    const manifest = before.get(refKey(object.ref))?.at(-1)?.manifest ?? object.manifest;
    // The settings that are in force after the change decide whether it is pruned.
    const release = current.get(releaseKey(object.release.id)) ?? object.release;
    const successor = familyOf(object) === undefined ? undefined : generated.get(familyOf(object))?.[0]?.manifest;
    return { ...object, release, manifest, base: manifest, hasBase: true, leavesGit: true, successor };
  });
  // What cannot be made again from git is listed first.
  const holdsData = ({ ref }: ReleaseObject): number => Number(ref.kind === 'PersistentVolumeClaim');
  return [...kept, ...removed.sort((a, b) => holdsData(b) - holdsData(a))];
}

/** Equal for the ConfigMaps that one of Kustomize's generators makes. */
function familyOf({ release, ref }: ReleaseObject): string | undefined {
  if (ref.kind !== 'ConfigMap' || ref.group !== '' || !NAME_HASH.test(ref.name)) return undefined;
  return `${releaseKey(release.id)} ${ref.namespace}/${ref.name.replace(NAME_HASH, '')}`;
}

function named(manifest: Manifest, release: Release, { kinds }: Cluster): ReleaseObject {
  const written = refOf(manifest.object);
  const apiVersion = stringIn(manifest.object, 'apiVersion') ?? '';
  const isNamespaced = !isDocument(written) && kinds.isNamespaced(written);
  const namespace = isNamespaced ? written.namespace || release.options.namespace || 'default' : '';
  const name = written.name || (stringIn(manifest.object, 'metadata', 'generateName') ?? '');
  return { release, manifest, apiVersion, ref: { ...written, namespace, name } };
}

function byObject(objects: readonly ReleaseObject[]): Map<string, ReleaseObject[]> {
  return groupedBy(objects, ({ ref }) => refKey(ref));
}

/** A source that holds Secrets as digests can be compared only with digests, which are bound to the object's name. */
async function withDigestedSecrets(objects: ReleaseObject[], cluster: Cluster): Promise<ReleaseObject[]> {
  const { source } = cluster;
  const secrets = objects.filter(({ ref }) => sameKind(ref, SECRET) && cluster.live(ref).state === 'present');
  if (secrets.length === 0 || !source.digestSecrets) return objects;
  const sent = secrets.flatMap(({ ref, manifest, base = manifest }) =>
    [manifest, base].map(({ object }) => withIn(object, ['metadata', 'namespace'], ref.namespace)),
  );
  const digests = await source.digestSecrets(sent);
  if (digests.length !== sent.length) throw new Error('the live source left Secrets undigested');
  const digested = new Map(
    secrets.map((secret, index) => {
      const manifest = { ...secret.manifest, object: digests[2 * index] ?? {} };
      const base = secret.base && { ...secret.base, object: digests[2 * index + 1] ?? {} };
      return [secret, { ...secret, manifest, base }];
    }),
  );
  return objects.map((object) => digested.get(object) ?? object);
}
