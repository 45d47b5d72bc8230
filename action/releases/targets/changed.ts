import { join } from 'node:path';
import type { Rendering } from '../../../shared/release/release.ts';
import { keptIn } from '../../../shared/value/grouping.ts';
import { failedRendering } from '../../render/renderer.ts';
import type { Tree } from '../../system/files/tree.ts';
import type { Diff } from '../../system/git/diff.ts';
import { madeManifests } from '../../system/git/made-manifests.ts';
import type { Sides } from '../declared-release.ts';
import { isFree } from './assign.ts';
import {
  declareSource,
  declareTargets,
  STANDARD_INPUT_NAME,
  type TargetRelease,
  type TargetRun,
  type TargetSide,
} from './declare.ts';
import { STANDARD_INPUT } from './scope.ts';
import { inputsOf, MARKERS } from './sources.ts';

/** What the targets and the named paths declare. */
export interface Targets {
  readonly releases: readonly Sides<TargetRelease>[];
  readonly head: TargetSide;
  readonly base?: TargetSide;
  /** The files that make overlays and charts. */
  readonly markers: readonly string[];
}

/** The releases that the change reaches, or all of them. It reads only changed files, overlays and charts, if it can. */
export async function findTargets(run: TargetRun): Promise<Targets> {
  const { workspace, trees, scope, selection } = run;
  const diff = await run.diff;
  if (diff && trees.base) await addUntracked(diff, trees.base, run);
  const isChanged = ({ inputs }: TargetRelease): boolean => !diff || inputs.areTouchedBy(diff);
  const changedOnly = diff && selection.changedOnly;
  const markers: string[] = [];
  for (const file of (await workspace.base?.index)?.filesNamed(MARKERS) ?? [])
    if (await trees.head.has(file)) markers.push(file);
  // A command may read files that lie anywhere.
  const commands = run.config.renderers.flatMap(({ paths }) => paths.patterns);
  const files = changedOnly
    ? [...diff.headFiles, ...markers, ...(await scope.walk(trees.head, commands))]
    : await scope.walk(trees.head);
  const head = await declareTargets('head', files, run);
  const changed = head.releases.filter(isChanged);

  // An overlay or a chart is in the base's scope if any of its inputs changed, as it is in the head's.
  const baseFiles = [...(diff?.baseFiles ?? [])];
  const touched = head.sources.all.filter((source) => [...inputsOf(source)].some((input) => diff?.touches(input)));
  for (const { file } of [...touched, ...changed.map(({ source }) => source)])
    if (await trees.base?.has(file)) baseFiles.push(file);
  const base = diff && (await declareTargets('base', baseFiles, run));

  const pairs = new Map<string, Sides<TargetRelease>>();
  const deployments = [...new Set([...head.releases, ...(base?.releases ?? [])].map(({ deployment }) => deployment))];
  const pairOf = ({ source, deployment, destination }: TargetRelease): Sides<TargetRelease> =>
    keptIn(pairs, `${deployments.indexOf(deployment)} ${destination} ${source.file}`, () => ({}));
  for (const release of changedOnly ? changed : head.releases) {
    const { file } = release.source;
    // A submodule that is not checked out stands in no change's way unless the change moves it.
    const isIdle = !diff?.touches(file) && (await trees.head.isMissingSubmodule(file));
    const pair = Object.assign(pairOf(release), { head: isIdle ? deployedAlong(release) : release });
    if (!isChanged(release) && (await trees.base?.has(file))) pair.base = pair.head;
  }
  for (const release of base?.releases.filter(isChanged) ?? []) pairOf(release).base = release;
  const piped = selection.paths.includes(STANDARD_INPUT) ? await standardInput(run) : [];
  return { releases: [...pairs.values(), ...piped.map((release) => ({ head: release }))], head, base, markers };
}

/** A mistake in what the change leaves alone is not the change's. */
export function deployedAlong(release: TargetRelease): TargetRelease {
  const render = async (): Promise<Rendering> => {
    const { failure, manifests, skipped: _, ...rest } = await release.render().catch(failedRendering);
    if (!failure) return { ...rest, manifests: manifests.map((manifest) => ({ ...manifest, isUntouched: true })) };
    if (failure.didNotRun) return { manifests, failure };
    const message = `${failure.file} is deployed with this change, but cannot be read: ${failure.reason}.`;
    return { manifests: [], unchecked: [{ code: 'file-unread', message }] };
  };
  return { ...release, render };
}

/** What git's diff does not show: what git ignores, as when an earlier step renders it, and a new target's files. */
async function addUntracked(diff: Diff, base: Tree, run: TargetRun): Promise<void> {
  const { scope, config } = run;
  const pathOf = (name: string): string => join(run.root, name);
  if (scope.declared.patterns.length > 0) {
    for (const name of await madeManifests(run.root, (each) => scope.deploys(pathOf(each))))
      await diff.add(pathOf(name));
  }
  for (const { root } of scope.searched.patterns) if (!(await base.has(root))) await diff.add(root);
  for (const { paths } of config.addedTargets) {
    for (const { root } of paths.patterns) await diff.add(root, (file) => paths.covers(file) && isFree(file, run));
  }
}

function standardInput(run: TargetRun): Promise<TargetRelease[]> {
  const { defaults } = run.config;
  const source = { type: 'file', path: STANDARD_INPUT_NAME, file: STANDARD_INPUT_NAME } as const;
  return declareSource({ source, deployment: { ...defaults }, clusters: defaults.clusters ?? 'any' }, 'head', run);
}
