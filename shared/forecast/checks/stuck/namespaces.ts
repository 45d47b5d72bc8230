// A deployer prunes a Namespace whatever it holds, even objects that the same release goes on deploying.
import { describeRef, NAMESPACE, type ObjectRef, refKey, refOf, sameKind } from '../../../apiserver/meta/object-ref.ts';
import { describeRelease } from '../../../release/release.ts';
import { deployersOf } from '../../../tools/flux/secret-sources.ts';
import { annotationOf } from '../../../tools/metadata.ts';
import { groupedBy } from '../../../value/grouping.ts';
import type { JsonObject } from '../../../value/json.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { findingOn, namesOf } from '../consequence.ts';
import { ownersIn } from '../graph/templates.ts';
import { isTerminating, mayBeKept } from '../loss/cascade.ts';
import { contentsOf } from '../loss/contents.ts';
import { deployingReleases } from './deploying-release.ts';

/** An object that a release goes on deploying. */
interface Tenant {
  readonly ref: ObjectRef;
  readonly release: string;
  readonly isSure: boolean;
}

/** Warns on each Namespace that is deleted while a release still deploys into it. */
export async function checkDeletedNamespaces(change: RehearsedChange): Promise<CheckFinding[]> {
  const edits = change.graph.edits.filter(
    ({ ref, before, after }) => sameKind(ref, NAMESPACE) && before && !isTerminating(before) && !after,
  );
  if (edits.length === 0) return [];
  const inChange = new Map([...change.objects].map(([{ ref }, found]) => [refKey(ref), found]));
  const staying = [...change.objects.keys()].filter(({ leavesGit }) => !leavesGit);
  const releaseOf = deployingReleases(change);
  const tenantOf = async (live: JsonObject): Promise<Tenant[]> => {
    const ref = refOf(live);
    // Controllers copy the marks of an object to those that they make from it.
    if (inChange.has(refKey(ref)) || ownersIn(live).length > 0) return [];
    const found = await releaseOf(live);
    if (found?.name) return [{ ref, release: found.name, isSure: found.isCurrent }];
    const helm = deployersOf(live).length === 0 && annotationOf(live, 'meta.helm.sh/release-name');
    return helm ? [{ ref, release: `The Helm release ${helm}`, isSure: true }] : [];
  };
  const findings = edits.map(async (edit) => {
    const { objects } = await contentsOf(edit.ref, edit.before ?? {}, change);
    const tenants = [
      ...staying
        .filter(({ ref }) => ref.namespace === edit.ref.name)
        .map(({ ref, release }) => ({ ref, release: describeRelease(release.id), isSure: true })),
      ...(await Promise.all(objects.map(tenantOf))).flat(),
    ];
    return [...groupedBy(tenants, ({ release }) => release)].map(([release, own]) =>
      findingOn(edit, {
        code: 'release-stuck',
        certain: own.some(({ isSure }) => isSure) && !mayBeKept(inChange.get(refKey(edit.ref))),
        message: `${release} still deploys ${namesOf(own.map(({ ref }) => ref)).text}, so it loses that with ${describeRef(edit.ref)}, and fails until the Namespace is made again.`,
        fix: 'Keep the Namespace, or have its deployer spare it, until nothing is deployed into it.',
      }),
    );
  });
  return (await Promise.all(findings)).flat();
}
