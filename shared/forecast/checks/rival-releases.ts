// Each Kustomization applies all its objects at every interval, under the same manager and with force. Two that have the
// same object therefore meet no conflict, and undo each other's writes for ever.
import { refKey, refOf } from '../../apiserver/meta/object-ref.ts';
import { objectOf } from '../../cluster/cluster.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import { describeRelease, releaseKey } from '../../release/release.ts';
import type { ReleaseId } from '../../release/report/report.ts';
import { inventoryOf } from '../../tools/flux/inventory.ts';
import { hasSwitch } from '../../tools/flux/pruning.ts';
import { KUSTOMIZE_GROUP } from '../../tools/flux/references.ts';
import { parentOf, releaseIdOf } from '../../tools/flux/spec.ts';
import { groupedBy } from '../../value/grouping.ts';
import { equal, getIn, type JsonObject, objectsIn, withIn } from '../../value/json.ts';
import type { Findings } from '../findings/findings.ts';
import type { ReleaseObject } from '../rehearse/release-objects.ts';
import type { CheckFinding, RehearsedChange } from './check.ts';

/** Another Kustomization that deploys the object. `certain`: the change makes them differ in more than metadata. */
interface Rival {
  readonly id: ReleaseId;
  readonly certain: boolean;
}

export async function checkRivalReleases(change: RehearsedChange): Promise<CheckFinding[]> {
  const all = [...change.objects].filter(([{ release }]) => release.id.kind === 'Kustomization');
  const rendered = new Set(all.map(([{ release }]) => releaseKey(release.id)));
  const applied = all.filter(([{ leavesGit }, { outcome }]) => !leavesGit && outcome !== 'skipped');
  const claims = groupedBy(applied, ([{ ref }]) => refKey(ref));
  const findings = Array.from(claims.values(), async ([first, ...others]): Promise<CheckFinding[]> => {
    if (!first) return [];
    const twin = others.find(([{ release }]) => releaseKey(release.id) !== releaseKey(first[0].release.id));
    const [object, found] = twin ?? first;
    const rival = twin
      ? renderedRival(object, first[0])
      : ((await liveRival(object, found, rendered, change)) ?? listingRival(object, found, change));
    if (!rival) return [];
    const { release, ref, apiVersion } = object;
    const both = `${describeRelease(release.id)} and ${describeRelease(rival.id)} both deploy this object`;
    const message = `${both}. Each undoes the other's write at every interval, and either may prune it.`;
    const fix = 'Keep it in one of them, or give one copy another name.';
    return [
      { release, ref, apiVersion, warning: { code: 'other-release', certain: rival.certain, path: [], message, fix } },
    ];
  });
  return (await Promise.all(findings)).flat();
}

function renderedRival(one: ReleaseObject, other: ReleaseObject): Rival {
  const differ = (a: Manifest | undefined, b: Manifest | undefined): boolean =>
    a !== undefined &&
    b !== undefined &&
    !equal(withIn(a.object, ['metadata'], undefined), withIn(b.object, ['metadata'], undefined));
  const isCreatedOnly = [one, other].some(({ manifest }) => isOnlyCreated(manifest));
  const isNew = one.hasBase === true && !differ(one.base, other.base);
  return { id: other.release.id, certain: isNew && !isCreatedOnly && differ(one.manifest, other.manifest) };
}

/** The one that the live labels name, if the change leaves it as it is. */
async function liveRival(
  { ref, movedFrom }: ReleaseObject,
  { changes = [] }: Findings,
  rendered: ReadonlySet<string>,
  { before, after }: RehearsedChange,
): Promise<Rival | undefined> {
  if (movedFrom || !changes.some(({ path }) => path[0] === 'f:metadata')) return undefined;
  const live = objectOf(await before.get(ref));
  const id = live && parentOf(live);
  if (!id || rendered.has(releaseKey(id)) || isOnlyCreated({ object: live })) return undefined;
  const found = await after.get({ group: KUSTOMIZE_GROUP, kind: id.kind, namespace: id.namespace, name: id.name });
  if (found.state === 'absent') return undefined;
  const owner = objectOf(found);
  const inventory = owner && inventoryOf(owner);
  if (inventory?.every(({ object }) => refKey(refOf(object)) !== refKey(ref))) return undefined;
  const origins = changes.filter(({ path }) => path[0] !== 'f:metadata').map(({ origin }) => origin);
  return {
    id,
    certain:
      inventory !== undefined &&
      isRunning(owner) &&
      origins.length > 0 &&
      origins.every((origin) => origin === 'change'),
  };
}

/** One that has the object in its inventory, though it did not write last. It may only create the object, or differ already. */
function listingRival(
  { ref, release }: ReleaseObject,
  { changes = [] }: Findings,
  { releases: { head, base = [] } }: RehearsedChange,
): Rival | undefined {
  if (!changes.some(({ path }) => path[0] !== 'f:metadata')) return undefined;
  const ids = release
    .claimantsOf?.(ref)
    .filter(isRunning)
    .map((owner) => releaseIdOf(refOf(owner)));
  const id = ids?.find((each) => ![...head, ...base].some((other) => releaseKey(other.id) === releaseKey(each)));
  return id && { id, certain: false };
}

function isRunning(owner: JsonObject | undefined): boolean {
  const isFailing = objectsIn(owner, 'status', 'conditions').some(
    ({ type, status }) => type === 'Ready' && status === 'False',
  );
  return !isFailing && getIn(owner, 'spec', 'suspend') !== true;
}

function isOnlyCreated({ object }: Manifest): boolean {
  return hasSwitch(object, `${KUSTOMIZE_GROUP}/ssa`, 'IfNotPresent');
}
