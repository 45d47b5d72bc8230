import { type ObjectRef, refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { filesContaining } from '../../system/git/repository.ts';
import type { Assignment } from './assign.ts';
import { ancestry } from '../../system/files/path-pattern.ts';
import { type RenderedSource, Side, type TargetContext } from './side.ts';
import { inputsOf } from './sources.ts';
import type { Workspace } from '../../system/git/workspace.ts';
import type { Deployment } from '../../config/config.ts';

export interface Comparison {
  readonly head: readonly RenderedSource[];
  readonly base: readonly RenderedSource[];
  /** The files that make overlays and charts. */
  readonly markers: Iterable<string>;
  readonly isCandidate: (assignment: Assignment) => boolean;
}

/**
 * Unchanged manifests that may define an object which the change adds or removes: it is then defined twice, or the
 * other definition takes over. git finds them by name, so a change that only edits objects reads no other file.
 */
export async function findOtherDefinitions(
  { root, head: tree }: Workspace,
  comparison: Comparison,
  context: TargetContext,
): Promise<RenderedSource[]> {
  const [before, after] = [refsByPlace(comparison.base), refsByPlace(comparison.head)];
  const [removed, added] = [onlyIn(before, after), onlyIn(after, before)];
  const names = new Set([...removed, ...added].map(({ name }) => name).filter((name) => /^\S+$/.test(name)));
  if (names.size === 0) return [];
  const files = await filesContaining(root, [...names]);
  const holders = new Set(files.flatMap((file) => ancestry(root, file)));
  const side = await Side.of(tree, new Set([...files, ...comparison.markers]), context);
  const candidates = (await side.assign()).assignments.filter(
    (assignment) =>
      comparison.isCandidate(assignment) && [...inputsOf(assignment.source)].some((input) => holders.has(input)),
  );
  const isWanted = ({ object }: Manifest): boolean => names.has(refOf(object).name);
  // A mistake in what the change leaves alone is not the change's.
  const rendered = (await side.render(candidates, true)).filter(({ failure }) => !failure);
  const gone = new Set(removed.map(refKey));
  return rendered.map(({ source, deployment, clusters, cluster, manifests: all }) => {
    const standsIn = (manifest: Manifest): boolean => gone.has(refKey(placedRef(manifest, deployment)));
    const manifests = all.filter(standsIn).map((manifest) => ({ ...manifest, isUntouched: true }));
    const definitions = all.filter((manifest) => isWanted(manifest) && !standsIn(manifest));
    return { source, deployment, clusters, cluster, manifests, definitions };
  });
}

function refsByPlace(side: readonly RenderedSource[]): Map<string, ObjectRef> {
  const entries = side.flatMap(({ manifests, cluster, deployment }) =>
    manifests
      .map((manifest) => placedRef(manifest, deployment))
      .map((ref) => [`${cluster} ${refKey(ref)}`, ref] as const),
  );
  return new Map(entries);
}

/** Without the kind's schema, every object counts as namespaced. */
function placedRef({ object }: Manifest, { options }: Deployment): ObjectRef {
  const ref = refOf(object);
  return { ...ref, namespace: ref.namespace || (options.namespace ?? 'default') };
}

function onlyIn(one: Map<string, ObjectRef>, other: Map<string, ObjectRef>): ObjectRef[] {
  return [...one].filter(([key]) => !other.has(key)).map(([, ref]) => ref);
}
