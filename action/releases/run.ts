import { basename, dirname, join } from 'node:path';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import type { LiveSources } from '../cluster/live/sources.ts';
import type { Config } from '../config/config.ts';
import type { Selection } from '../config/selection.ts';
import { CHART_FILE, readChart } from '../render/helm/chart.ts';
import type { Inputs } from '../render/inputs.ts';
import { readKustomization, readOverlay } from '../render/kustomize/overlay.ts';
import { type RenderState, renderState } from '../render/renderer.ts';
import { stringsAt } from '../render/tool-file.ts';
import { Trust } from '../render/trust.ts';
import type { Tree } from '../system/files/tree.ts';
import { Diff } from '../system/git/diff.ts';
import { readIndex } from '../system/git/git-index.ts';
import { gitOutput } from '../system/git/repository.ts';
import type { Workspace } from '../system/git/workspace.ts';
import { MARKERS } from './targets/sources.ts';

/** All that one discovery works with. */
export interface Run extends RenderState {
  readonly workspace: Workspace;
  /** The repository's top, in each tree. */
  readonly root: string;
  readonly trees: { readonly head: Tree; readonly base?: Tree };
  readonly selection: Selection;
  readonly config: Config;
  /** Without them, only targets and named paths give releases. */
  readonly sources?: LiveSources;
  /** Git compares while the clusters are asked what they deploy. Undefined without a base. */
  readonly diff: Promise<Diff | undefined>;
}

export function startRun(workspace: Workspace, selection: Selection, config: Config, sources?: LiveSources): Run {
  const { root, head, base } = workspace;
  const diff = Promise.resolve(base && Diff.of({ ...workspace, base }, MARKERS));
  diff.catch(() => {});
  let charts: Promise<string[]> | undefined;
  const accepted = { ids: new Set(selection.accept?.map(({ id }) => id)), used: new Set<string>() };
  const trust = new Trust(config.remoteSources, () => (charts ??= chartSources(workspace, config)), accepted);
  const trees = { head, base: base?.tree };
  return { ...renderState(trust), workspace, root, trees, selection, config, sources, diff };
}

/** Whether a release with these inputs is rendered. Undefined if all are, and not only those that a change reaches. */
export async function reachOf({ diff, selection }: Run): Promise<Reach | undefined> {
  const changed = selection.changedOnly ? await diff : undefined;
  return changed && ((inputs) => inputs.areTouchedBy(changed));
}

export type Reach = (inputs: Inputs) => boolean;

/** Where the base commit's own charts come from. Without a base, no change is on trial. */
async function chartSources({ root, head, base, isRepository }: Workspace, { targets }: Config): Promise<string[]> {
  const tree = base?.tip ?? head;
  const sources = targets.flatMap(({ chart }) => chart?.repository ?? []);
  for (const file of isRepository ? await markersOf(root, base) : []) {
    if (!(await tree.has(file))) continue;
    try {
      if (basename(file) !== CHART_FILE) sources.push(...(await inflatedFrom(tree, file)));
      else sources.push(...(await readChart(tree, dirname(file))).dependencies.map(({ repository }) => repository));
    } catch (error) {
      if (!(error instanceof ManifestError)) throw error;
    }
  }
  return [...new Set(sources)];
}

async function inflatedFrom(tree: Tree, file: string): Promise<string[]> {
  const kustomization = await readKustomization(tree, file);
  if (stringsAt(kustomization, 'generators').length === 0) return stringsAt(kustomization, 'helmcharts', 'repo');
  return (await readOverlay(tree, file)).charts.flatMap(({ remote }) => remote?.repository ?? []);
}

/** The base's own list, since the change may have moved or deleted the file that names a source. */
async function markersOf(root: string, base: Workspace['base']): Promise<string[]> {
  if (!base) return (await readIndex(root, undefined)).filesNamed(MARKERS);
  const names = (await gitOutput(root, ['ls-tree', '-r', '-z', '--name-only', base.commit])).split('\0');
  return names.filter((name) => MARKERS.includes(basename(name))).map((name) => join(root, name));
}
