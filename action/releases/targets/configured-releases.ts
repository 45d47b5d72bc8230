import { ManifestError, type ParsedDocuments } from '../../../shared/release/manifest/read-manifests.ts';
import { renderingOf } from '../../../shared/release/rendering.ts';
import type { SkippedFile, Unchecked } from '../../../shared/release/report/report.ts';
import type { Config } from '../../config/config.ts';
import type { Selection } from '../../config/selection.ts';
import type { Tree } from '../../system/files/tree.ts';
import type { Diff } from '../../system/git/diff.ts';
import type { Workspace } from '../../system/git/workspace.ts';
import type { LiveSources } from '../../cluster/live/sources.ts';
import type { ClusterChoice } from './cluster-choice.ts';
import type { ReleaseBook } from './release-book.ts';
import { Scope, STANDARD_INPUT } from './scope.ts';
import type { RenderedSource, TargetContext } from './side.ts';
import { renderAll, renderChange, type Sides } from './sides.ts';
import { readStandardInput, STANDARD_INPUT_NAME } from './standard-input.ts';
import { addTargetReleases } from './target-releases.ts';
import { type Claims, unmappedEntries, unreadFiles } from './unaccounted.ts';

export interface ConfiguredContext {
  readonly workspace: Workspace;
  readonly config: Config;
  readonly choice: ClusterChoice;
  readonly parsed: ParsedDocuments;
  readonly book: ReleaseBook;
  readonly diff?: Diff;
  /** Left out where no live object names the repository. */
  readonly claims?: Claims;
  readonly live?: LiveSources;
}

/** Adds the releases of the targets and the named paths, and accounts for the files that give none. */
export async function addConfiguredReleases(given: ConfiguredContext, selection: Selection): Promise<void> {
  const { workspace, config, book, diff, claims } = given;
  const { changedOnly = false } = selection;
  const hasTargets = config.targets.length > 0;
  if (claims && !hasTargets && !(diff && changedOnly)) return;
  // Nothing is left to account for, so the repository's other overlays need not be read.
  if (claims && !hasTargets && config.addedTargets.length === 0 && diff?.files.every(claims.reads)) return;
  const scope = await Scope.of(workspace, config, selection);
  const isDeployed = claims && ((file: string): boolean => claims.reads(file) || claims.holds(file));
  const context: TargetContext = { ...given, scope, isDeployed, rendersDeployed: selection.onlyDeclared };

  const { base } = workspace;
  if (diff && base) await addUntracked(diff, base.tree, context);
  const rendered =
    diff && base
      ? await renderChange({ ...workspace, base }, diff, context, changedOnly)
      : await renderAll(workspace, context);
  for (const { failure } of rendered.base.filter(
    (part) => part.cluster !== undefined && !rendered.head.includes(part),
  )) {
    const cause = failure && new ManifestError(failure.reason, failure.file, failure.line).message;
    if (cause)
      selection.onNote?.(`the base version cannot be read, so its drift and deletions are not reported: ${cause}`);
  }
  const piped = selection.paths.includes(STANDARD_INPUT) ? await standardInput(context) : [];
  const sides = await withIdleSubmodules({ ...rendered, head: [...rendered.head, ...piped] }, workspace.head, diff);

  addTargetReleases(sides, scope, book);
  book.note(unmappedEntries(sides, { workspace, diff, claims, hasTargets }));
  book.note({ skippedFiles: skippedFilesOf(sides, workspace.head, claims), unchecked: targetsElsewhere(context) });
  if (diff) book.note(await unreadFiles(sides, { workspace, diff, claims }, context));
}

/** What git's diff does not show: a folder that git ignores, as one rendered by an earlier step, and a new target's files. */
async function addUntracked(diff: Diff, base: Tree, { scope, config, isDeployed }: TargetContext): Promise<void> {
  for (const { root } of scope.searched.patterns) if (!(await base.has(root))) await diff.add(root);
  const isFree = (file: string): boolean =>
    !isDeployed?.(file) && !config.targets.some(({ paths }) => paths.covers(file));
  for (const { paths } of config.addedTargets) {
    for (const { root } of paths.patterns) await diff.add(root, (file) => paths.covers(file) && isFree(file));
  }
}

/** A submodule that is not checked out stands in no change's way unless the change moves it. */
async function withIdleSubmodules(sides: Sides, tree: Tree, diff: Diff | undefined): Promise<Sides> {
  const idle = new Set<RenderedSource>();
  for (const part of sides.head) {
    const { file } = part.source;
    if (part.failure && !diff?.touches(file) && (await tree.isMissingSubmodule(file))) idle.add(part);
  }
  const others = (parts: readonly RenderedSource[]): RenderedSource[] => parts.filter((part) => !idle.has(part));
  return { ...sides, head: others(sides.head), base: others(sides.base), untouched: [...sides.untouched, ...idle] };
}

/** Manifests that are in no file, and so have no earlier version. */
async function standardInput({ config, choice }: TargetContext): Promise<RenderedSource[]> {
  const file = await readStandardInput(config.defaults);
  const assignment = {
    source: { type: 'file', path: STANDARD_INPUT_NAME, file: STANDARD_INPUT_NAME },
    deployment: { ...config.defaults, isUnversioned: true },
    clusters: config.defaults.clusters ?? 'any',
  } as const;
  const clusters = choice.clustersOf(assignment) ?? [undefined];
  return clusters.map((cluster) => ({ ...assignment, ...renderingOf([file]), skipped: file.skipped, cluster }));
}

function skippedFilesOf({ head, leftOut }: Sides, tree: Tree, claims: Claims | undefined): SkippedFile[] {
  const reasons = new Map(leftOut.map(({ file }) => [file, 'the kustomization above it does not list it']));
  for (const { source, skipped } of head) if (skipped) reasons.set(source.file, skipped);
  return [...reasons]
    .filter(([file]) => !claims?.reads(file))
    .map(([file, reason]) => ({ file: tree.nameOf(file), reason }));
}

/** A change could otherwise take its manifests out of the check by sending them to another cluster. */
function targetsElsewhere({ config, choice }: TargetContext): Unchecked[] {
  return config.addedTargets
    .filter(({ clusters }) => clusters && choice.clustersOf({ clusters })?.length === 0)
    .map(({ paths, clusters = [] }) => {
      const written = paths.patterns.map((pattern) => pattern.written).join(', ');
      return {
        code: 'other-cluster',
        message: `The change adds a target that sends ${written} to ${clusters.join(', ')}.`,
      };
    });
}
