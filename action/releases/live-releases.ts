import { repositoryKey } from '../../shared/release/origin.ts';
import { describeScope } from '../../shared/release/live/coverage.ts';
import type { ParsedDocuments } from '../../shared/release/manifest/read-manifests.ts';
import type { Release } from '../../shared/release/release.ts';
import { editedEncryptedFiles } from '../../shared/release/rendering.ts';
import type { Unchecked } from '../../shared/release/report/report.ts';
import { applications } from './argocd/application.ts';
import { applicationSets } from './argocd/application-set.ts';
import type { Config } from '../config/config.ts';
import type { Selection } from '../config/selection.ts';
import { helmReleases } from './flux/helm-release.ts';
import { kustomizations } from './flux/kustomization.ts';
import { resourceSets } from './flux/resource-set.ts';
import type { Diff } from '../system/git/diff.ts';
import { findOrigin } from '../system/git/origin.ts';
import type { Workspace } from '../system/git/workspace.ts';
import type { Controller } from './controller.ts';
import { Inputs } from './inputs.ts';
import { isOfRepository, type PlacedRelease, ReleaseTree, type Sides } from './release-tree.ts';
import { RemoteTrees } from './remote-tree.ts';
import type { LiveSources } from '../cluster/live/sources.ts';
import { UNNAMED } from './targets/cluster-choice.ts';
import type { ReleaseBook } from './targets/release-book.ts';
import { type Claims, isForPeople } from './targets/unaccounted.ts';
import { BuildQueue } from '../render/kustomize/build-queue.ts';

export const CONTROLLERS: readonly Controller[] = [
  applications,
  applicationSets,
  kustomizations,
  helmReleases,
  resourceSets,
];

export interface LiveContext {
  readonly workspace: Workspace;
  readonly config: Config;
  readonly sources: LiveSources;
  readonly parsed: ParsedDocuments;
  /** Left out, every release of the repository is rendered. */
  readonly diff?: Promise<Diff>;
  readonly book: ReleaseBook;
}

/**
 * Adds the releases that the clusters' own Argo CD and Flux objects deploy from this repository, and tells which files
 * those account for. Undefined if no live object names the repository and the branch.
 */
export async function addLiveReleases(context: LiveContext, selection: Selection): Promise<Claims | undefined> {
  const { workspace, config, sources, parsed, book } = context;
  const origin = await findOrigin(workspace.root, selection);
  if (!origin) return undefined;
  const chosen = selection.cluster ?? (selection.server === undefined ? UNNAMED : undefined);
  const clusters = [...new Set([...(await sources.mirrors()), ...(chosen === undefined ? [] : [chosen])])];
  const homes = chosen === undefined ? clusters : [chosen];
  const trusted: string[] = [];
  const remoteTrees = new RemoteTrees(workspace.root, origin, () => [...trusted, ...config.remoteSources]);
  const tree = new ReleaseTree(CONTROLLERS, {
    root: workspace.root,
    trees: { head: workspace.head, base: workspace.base?.tree },
    origin,
    config,
    parsed,
    clusters,
    trusted,
    remoteTrees,
    builds: new BuildQueue(parsed),
    open: (cluster) => sources.open(cluster === UNNAMED ? undefined : cluster, config.staleAfterSeconds),
  });
  const declared = await tree.declaredIn(homes);
  const diff = await context.diff;
  const roots = declared.filter(isOfRepository);
  const mayDeploy = roots.length > 0 && !diff?.files.every(isForPeople);
  if (roots.length > 0 || config.targets.length === 0) await noteGaps(tree, homes, mayDeploy, book);
  if (roots.length === 0) {
    // A fork, an SSH alias or the wrong base looks just like a repository that is deployed by other means.
    if (declared.length > 0 && config.targets.length === 0 && !selection.onlyDeclared) {
      const source = `the branch ${origin.branch} of ${repositoryKey(origin.url)}`;
      selection.onNote?.(
        `no Argo CD or Flux object deploys ${source}, so each manifest is checked on its own; if one should, compare its source with that`,
      );
    }
    return undefined;
  }

  const releases = await tree.walk(homes, diff && (await reach(diff, workspace))).finally(() => remoteTrees.close());
  for (const sides of releases.map(withoutPruningBehind)) {
    for (const side of ['base', 'head'] as const) {
      const release = sides[side];
      if (!release) continue;
      const isReplaced = isConfigured(release, config);
      if (side === 'head')
        selection.onLiveRelease?.(
          release.id,
          isReplaced && !release.inputs.folders.every((each) => config.exclude.covers(each)),
        );
      if (isReplaced) continue;
      if (side === 'head') book.note({ skippedFiles: editedEncryptedFiles(release, sides.base) });
      if (release.notes && (side === 'head' || !sides.head)) book.note({ notes: [...release.notes] });
      if (clusters.includes(release.destination)) book.add(side, release.destination, withRules(release, config));
      else if (side === 'head' || !sides.head) book.add('head', homes[0] ?? UNNAMED, withoutMirror(release, config));
    }
  }
  return claimsOf(
    roots,
    releases.flatMap(({ base, head }) => [base ?? [], head ?? []].flat()),
  );
}

function claimsOf(roots: readonly { inputs: Inputs }[], rendered: readonly { inputs: Inputs }[]): Claims {
  const reached = Inputs.ofAll(rendered.map(({ inputs }) => inputs));
  // Most changed files are read by a release that was rendered, and the others need not be asked.
  let whole: Inputs | undefined;
  const all = (): Inputs => (whole ??= Inputs.ofAll([reached, ...roots.map(({ inputs }) => inputs)]));
  return {
    reads: (file) => reached.reads(file) || all().reads(file),
    holds: (file) => all().holds(file) || all().mayReadIn(file),
  };
}

/** A release that moves to another cluster leaves its objects in the first. */
function withoutPruningBehind({ base, head }: Sides<PlacedRelease>): Sides<PlacedRelease> {
  const moves = base && head && base.destination !== head.destination;
  return { base: moves ? { ...base, options: { ...base.options, prune: false } } : base, head };
}

async function reach(diff: Diff, { head, base }: Workspace): Promise<(inputs: Inputs) => boolean> {
  const { files } = diff;
  const submodules: string[] = [];
  for (const file of files) {
    if ((await head.isMissingSubmodule(file)) || (await base?.tree.isMissingSubmodule(file))) submodules.push(file);
  }
  return (inputs) => files.some((file) => inputs.reads(file)) || submodules.some((path) => inputs.mayReadIn(path));
}

/** A release that could not be listed may be the very one that the change touches. */
async function noteGaps(
  tree: ReleaseTree,
  homes: readonly string[],
  mayDeploy: boolean,
  book: ReleaseBook,
): Promise<void> {
  for (const cluster of homes) {
    const view = await tree.view(cluster);
    const gaps = await Promise.all(CONTROLLERS.map(async ({ kind }) => ({ kind, gap: await view.gapIn(kind) })));
    for (const { kind, gap } of gaps) {
      const isInUse = (await view.list(kind)).length > 0;
      if (!gap || (!isInUse && gap.cause !== 'forbidden')) continue;
      const reason = `which ${describeScope({ ...kind, namespace: '' })} objects deploy this repository is not known: ${gap.reason}`;
      const unchecked: Unchecked = {
        code: 'releases-unlisted',
        message: `${cluster ? `In ${cluster}, ` : 'In the cluster, '}${reason}.`,
      };
      const id = { tool: 'auto', kind: kind.kind, namespace: '', name: '*' };
      if (mayDeploy && gap.cause === 'stale')
        book.add('head', cluster, { id, options: {}, manifests: [], failure: { outcome: 'unknown', reason } });
      else book.note({ unchecked: [unchecked] });
    }
  }
}

/** A target wins where both name a path, and what is excluded is not checked. */
function isConfigured({ inputs: { folders }, destination }: PlacedRelease, { targets, exclude }: Config): boolean {
  const here = targets.filter(({ clusters }) => destination === UNNAMED || (clusters?.includes(destination) ?? true));
  const isTaken = (folder: string): boolean => exclude.covers(folder) || here.some(({ paths }) => paths.covers(folder));
  return folders.length > 0 && folders.every(isTaken);
}

/** How a release is judged is the configuration's to say. */
function withRules({ destination: _, inputs: __, ...release }: PlacedRelease, { defaults }: Config): Release {
  const { ignore, cede } = defaults.options;
  const identity = release.options.identity ?? defaults.options.identity;
  return { ...release, options: { ...release.options, ignore, cede, identity } };
}

function withoutMirror(release: PlacedRelease, config: Config): Release {
  const { id, options } = withRules(release, config);
  const reason = `it deploys to ${release.destination}, and there is no live data for that cluster`;
  return { id, options, manifests: [], failure: { outcome: 'unknown', reason } };
}
