import { customKindOf } from '../../apiserver/custom/definition.ts';
import type { Tool } from '../../tools/deployer.ts';
import { inSyncOrder, prunesLast } from '../../tools/argocd/order.ts';
import { isPrerequisite, stagesOf } from '../../tools/order.ts';
import { CRD, kindKey, NAMESPACE, sameKind } from '../../apiserver/meta/object-ref.ts';
import { type Release, releaseKey } from '../../release/release.ts';
import { groupedBy } from '../../value/grouping.ts';
import type { JsonObject } from '../../value/json.ts';
import type { ReleaseObject } from './release-objects.ts';

/** Objects whose kinds a deployer resolves together, and which it then writes in this order. */
export type Stage = readonly ReleaseObject[];
type LiveOf = (object: ReleaseObject) => JsonObject | undefined;

/**
 * The order of the rehearsal. Within a release it is the deployer's. Between releases none is known, so one that needs
 * another's Namespace or CRD waits for it, as a controller does by trying again. Pruning comes last, but for
 * that in Argo CD's waves.
 */
export function schedule(
  objects: readonly ReleaseObject[],
  toolOf: (release: Release) => Tool,
  liveOf: LiveOf,
): Stage[] {
  const written = groupedBy(
    objects.filter(({ leavesGit }) => !leavesGit),
    ({ release }) => release,
  );
  const removed = objects.filter(({ leavesGit }) => leavesGit);
  const pruned = groupedBy(removed, ({ release }) => release);
  const stagesIn = (release: Release, own: Stage): Stage[] =>
    toolOf(release) === 'argocd'
      ? syncStages([...own, ...(pruned.get(release) ?? [])], liveOf)
      : stagesOf(toolOf(release), own);
  const waitsFor = new Map<Stage, Stage[]>();
  const stagesByRelease = new Map(
    [...written].map(([release, own]) => [
      release,
      (helmStages(own) ?? stagesIn(release, own)).filter(({ length }) => length > 0),
    ]),
  );
  const all = [...stagesByRelease.values()].flat();
  const byId = groupedBy(all, ([first]) => first && releaseKey(first.release.id));
  const providers = new Map([
    ...[...stagesByRelease].flatMap(([{ options }, [first]]) =>
      first && options.createNamespace ? [[`namespace ${options.namespace}`, first] as const] : [],
    ),
    ...all.flatMap((stage) => stage.flatMap(provides).map((key) => [key, stage] as const)),
  ]);
  for (const [release, stages] of stagesByRelease) {
    const earlier = (release.after ?? []).flatMap((id) => byId.get(releaseKey(id)) ?? []);
    for (const [index, stage] of stages.entries()) {
      const needed = [...new Set(stage.flatMap(needs))].flatMap((key) => {
        const provider = providers.get(key);
        const isLater = provider?.[0] && comesAfter(provider[0].release, releaseKey(release.id), byId);
        return provider && !stages.includes(provider) && !isLater ? [provider] : [];
      });
      waitsFor.set(stage, [...(index > 0 ? stages.slice(index - 1, index) : earlier), ...needed]);
    }
  }

  const [ordered, seen] = [[] as Stage[], new Set<Stage>()];
  const visit = (stage: Stage): void => {
    if (seen.has(stage)) return;
    seen.add(stage);
    for (const other of waitsFor.get(stage) ?? []) visit(other);
    ordered.push(stage);
  };
  for (const stage of all) visit(stage);
  const placed = new Set(ordered.flat());
  return [...ordered, removed.filter((object) => !placed.has(object))];
}

/** Without the prunes that come last: those with PruneLast, and Namespaces and CRDs, which take long to go. */
function syncStages(objects: Stage, liveOf: LiveOf): Stage[] {
  const ordered = inSyncOrder(objects, liveOf).filter(
    (each) => !each.leavesGit || !(isPrerequisite(each.ref) || prunesLast(each.release.options, liveOf(each))),
  );
  return stagesOf('argocd', ordered);
}

/** Nothing can wait for a release that is deployed only after it, as a child is after its parent. */
function comesAfter(release: Release, key: string, byId: ReadonlyMap<string | undefined, readonly Stage[]>): boolean {
  const earlier = new Set((release.after ?? []).map(releaseKey));
  for (const each of earlier)
    for (const id of byId.get(each)?.[0]?.[0]?.release.after ?? []) earlier.add(releaseKey(id));
  return earlier.has(key);
}

/** A chart that was rendered as an installation or an upgrade brings its own order. */
function helmStages(objects: Stage): Stage[] | undefined {
  if (!objects.some(({ manifest }) => manifest.helm)) return undefined;
  return [...groupedBy(objects, ({ manifest }) => manifest.helm?.stage).values()];
}

function provides({ ref, manifest }: ReleaseObject): string[] {
  if (sameKind(ref, NAMESPACE)) return [`namespace ${ref.name}`];
  return sameKind(ref, CRD) ? [`kind ${kindKey(customKindOf(manifest.object))}`] : [];
}

function needs({ ref }: ReleaseObject): string[] {
  return [`namespace ${ref.namespace}`, `kind ${kindKey(ref)}`];
}
