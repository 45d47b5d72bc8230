import { customKindOf } from '../../../shared/apiserver/custom/definition.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { CRD, kindKey, NAMESPACE, refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import { equal, type JsonObject } from '../../../shared/value/json.ts';
import type { Diff } from '../../system/git/diff.ts';
import type { Workspace } from '../../system/git/workspace.ts';
import type { Assignment } from './assign.ts';
import { findOtherDefinitions } from './other-definitions.ts';
import { type RenderedSource, Side, type TargetContext } from './side.ts';
import { inputsOf, MARKERS, type Source, type Sources } from './sources.ts';

/** The configured sources in scope, read or rendered. */
export interface Sides {
  readonly head: readonly RenderedSource[];
  readonly base: readonly RenderedSource[];
  /** What the change leaves alone, but is deployed with it or depends on it. It is the same on both sides. */
  readonly untouched: readonly RenderedSource[];
  /** Files in an overlay's folder that it does not list. */
  readonly leftOut: readonly Source[];
  readonly sources: Sources;
}

export async function renderAll({ head: tree }: Workspace, context: TargetContext): Promise<Sides> {
  const side = await Side.of(tree, await context.scope.walk(tree), context);
  const { assignments, leftOut } = await side.assign();
  return { head: await side.render(assignments), base: [], untouched: [], leftOut, sources: side.sources };
}

export async function renderChange(
  workspace: Required<Workspace>,
  diff: Diff,
  context: TargetContext,
  changedOnly: boolean,
): Promise<Sides> {
  const isAffected = (assignment: Assignment): boolean => affects(diff, assignment);
  const markers: string[] = [];
  for (const file of (await workspace.base.index).filesNamed(MARKERS))
    if (await workspace.head.has(file)) markers.push(file);
  const files = changedOnly ? [...diff.headFiles, ...markers] : await context.scope.walk(workspace.head);
  const after = await Side.of(workspace.head, new Set(files), context);
  const { assignments, leftOut } = await after.assign();
  const head = await after.render(changedOnly ? assignments.filter(isAffected) : assignments);

  // An overlay or a chart is in the base's scope if any of its inputs changed, as it is in the head's.
  const baseFiles = new Set(diff.baseFiles);
  const rendered = after.sources.all.filter((source) => source.type !== 'file' && touchesInputs(diff, source));
  for (const { file } of [...rendered, ...head.filter(isAffected).map(({ source }) => source)]) {
    if (await workspace.base.tree.has(file)) baseFiles.add(file);
  }
  const before = await Side.of(workspace.base.tree, baseFiles, { ...context, rendersDeployed: true });
  const base = await before.render((await before.assign()).assignments.filter(isAffected), true);
  const found = { head, base, leftOut, sources: after.sources };
  if (!changedOnly) {
    for (const same of head)
      if (!isAffected(same) && (await workspace.base.tree.has(same.source.file))) base.push(same);
    return { ...found, untouched: [] };
  }

  // What an overlay has just stopped including is not thereby deployed on its own.
  const isCandidate = (assignment: Assignment): boolean =>
    !isAffected(assignment) && !before.sources.isPartOfAnother(assignment.source);
  const along = await deployedAlong(workspace, { head, base, isCandidate }, context);
  const isLoaded = new Set(along.filter(({ source }) => source.type === 'file').map(({ source }) => source.file));
  const isOther = (assignment: Assignment): boolean => isCandidate(assignment) && !isLoaded.has(assignment.source.file);
  const others = await findOtherDefinitions(workspace, { head, base, markers, isCandidate: isOther }, context);
  return { ...found, untouched: [...along, ...others] };
}

/**
 * A target's plain files are deployed together, so one changed file brings the others. A changed CRD or Namespace also
 * brings the objects that depend on it, wherever they are.
 */
async function deployedAlong(
  { head: tree }: Workspace,
  change: Pick<Sides, 'head' | 'base'> & { readonly isCandidate: (assignment: Assignment) => boolean },
  context: TargetContext,
): Promise<RenderedSource[]> {
  const changed = [...change.head, ...change.base].filter(
    ({ source, manifests }) => source.type === 'file' && manifests.length > 0,
  );
  const targets = new Set(changed.flatMap(({ deployment }) => ('paths' in deployment ? [deployment] : [])));
  const isAlong = ({ source, deployment }: Assignment): boolean =>
    source.type === 'file' && 'paths' in deployment && targets.has(deployment);
  const needed = changedPrerequisites(change);
  const roots = needed.size > 0 ? undefined : [...targets].flatMap(({ paths }) => paths.patterns);
  if (roots?.length === 0) return [];

  const side = await Side.of(tree, await context.scope.walk(tree, roots), context);
  const wanted = (await side.assign()).assignments.filter(
    (assignment) =>
      assignment.clusters !== 'none' && change.isCandidate(assignment) && (needed.size > 0 || isAlong(assignment)),
  );
  return (await side.render(wanted, true)).flatMap((rendered) => {
    const depends = ({ object }: Manifest): boolean => {
      const ref = refOf(object);
      return needed.has(kindKey(ref)) || needed.has(ref.namespace || (rendered.deployment.options.namespace ?? ''));
    };
    const kept = isAlong(rendered) ? rendered.manifests : rendered.manifests.filter(depends);
    const manifests = kept.map((manifest) => ({ ...manifest, isUntouched: true }));
    if (isAlong(rendered)) return { ...rendered, manifests };
    return manifests.length > 0 ? { ...rendered, manifests, definitions: [], inventory: undefined, unchecked: [] } : [];
  });
}

/** The kinds whose CRDs differ between the sides, and the Namespaces that come or go. */
function changedPrerequisites({ head, base }: Pick<Sides, 'head' | 'base'>): Set<string> {
  const of = (side: readonly RenderedSource[]): Map<string, JsonObject> =>
    new Map(
      side
        .flatMap(({ manifests }) => manifests)
        .flatMap(({ object }): [string, JsonObject][] => {
          const ref = refOf(object);
          if (sameKind(ref, CRD)) return [[kindKey(customKindOf(object)), object]];
          return sameKind(ref, NAMESPACE) ? [[ref.name, {}]] : [];
        }),
    );
  const [before, after] = [of(base), of(head)];
  return new Set([...before.keys(), ...after.keys()].filter((key) => !equal(before.get(key), after.get(key))));
}

function affects(diff: Diff, { source, deployment }: Assignment): boolean {
  const touchesValues = source.type === 'chart' && deployment.helm.values.some((file) => diff.touches(file));
  return touchesValues || touchesInputs(diff, source);
}

function touchesInputs(diff: Diff, source: Source): boolean {
  return [...inputsOf(source)].some((input) => diff.touches(input));
}
