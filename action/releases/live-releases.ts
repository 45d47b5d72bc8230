import { describeScope } from '../../shared/release/live/coverage.ts';
import { repositoryKey } from '../../shared/release/origin.ts';
import type { Release } from '../../shared/release/release.ts';
import { editedEncryptedFiles } from '../../shared/release/rendering.ts';
import type { Config } from '../config/config.ts';
import { isForPeople } from './accounting.ts';
import { SIDES } from './cluster-view.ts';
import type { DeclaredRelease, RenderedRelease, Sides } from './declared-release.ts';
import type { Found } from './found.ts';
import { CONTROLLERS, isOfRepository, type LiveObjects } from './live-objects.ts';
import { UNNAMED } from './targets/cluster-choice.ts';

/** The live releases that take anything from this repository and branch, and what is known to be missing of them. */
export async function findRoots(objects: LiveObjects, found: Found): Promise<DeclaredRelease[]> {
  const { config, selection, origin } = objects.run;
  const declared = await objects.declared();
  const roots = declared.filter(isOfRepository);
  const diff = selection.changedOnly ? await objects.run.diff : undefined;
  if (roots.length > 0 || config.targets.length === 0)
    await noteGaps(objects, roots.length > 0 && !diff?.files.every(isForPeople), found);
  // A fork, an SSH alias or the wrong base looks just like a repository that is deployed by other means.
  if (roots.length === 0 && declared.length > 0 && config.targets.length === 0 && !selection.onlyDeclared) {
    const source = `the branch ${origin.branch} of ${repositoryKey(origin.url)}`;
    selection.onNote?.(
      `no Argo CD or Flux object deploys ${source}, so each manifest is checked on its own; if one should, compare its source with that`,
    );
  }
  return roots;
}

/** Gives each live release to its cluster, unless the configuration says otherwise. */
export function addLiveReleases(releases: readonly Sides<RenderedRelease>[], objects: LiveObjects, found: Found): void {
  const { config, selection, clusters } = objects.run;
  for (const sides of releases.map(withoutPruningBehind)) {
    for (const side of SIDES) {
      const release = sides[side];
      if (!release) continue;
      const { destination, inputs } = release.declared;
      const isReplaced = isConfigured(release.declared, config);
      if (side === 'head')
        selection.onLiveRelease?.(
          release.id,
          isReplaced && !inputs.folders.every((each) => config.exclude.covers(each)),
        );
      if (isReplaced) continue;
      const isLast = side === 'head' || !sides.head;
      if (side === 'head') found.rest.push({ skippedFiles: editedEncryptedFiles(release, sides.base) });
      if (release.notes && isLast) found.rest.push({ notes: [...release.notes] });
      if (clusters.includes(destination)) found.add(side, destination, withRules(release, config));
      else if (isLast) found.add('head', objects.homes[0] ?? UNNAMED, withoutMirror(release, config));
    }
  }
}

/** A release that moves to another cluster leaves its objects in the first. */
function withoutPruningBehind({ base, head }: Sides<RenderedRelease>): Sides<RenderedRelease> {
  const moves = base && head && base.declared.destination !== head.declared.destination;
  return { base: moves ? { ...base, options: { ...base.options, prune: false } } : base, head };
}

/** A release that could not be listed may be the very one that the change touches. */
async function noteGaps(objects: LiveObjects, mayDeploy: boolean, found: Found): Promise<void> {
  for (const cluster of objects.homes) {
    const view = await objects.view(cluster);
    const gaps = await Promise.all(CONTROLLERS.map(async ({ kind }) => ({ kind, gap: await view.gapIn(kind) })));
    for (const { kind, gap } of gaps) {
      const isInUse = (await view.list(kind)).length > 0;
      if (!gap || (!isInUse && gap.cause !== 'forbidden')) continue;
      const reason = `which ${describeScope({ ...kind, namespace: '' })} objects deploy this repository is not known: ${gap.reason}`;
      const message = `${cluster ? `In ${cluster}, ` : 'In the cluster, '}${reason}.`;
      const id = { tool: 'auto', kind: kind.kind, namespace: '', name: '*' };
      if (mayDeploy && gap.cause === 'stale')
        found.add('head', cluster, { id, options: {}, manifests: [], failure: { outcome: 'unknown', reason } });
      else found.rest.push({ unchecked: [{ code: 'releases-unlisted', message }] });
    }
  }
}

/** A target wins where both name a path, and what is excluded is not checked. */
function isConfigured({ inputs: { folders }, destination }: DeclaredRelease, { targets, exclude }: Config): boolean {
  const here = targets.filter(({ clusters }) => destination === UNNAMED || (clusters?.includes(destination) ?? true));
  const isTaken = (folder: string): boolean => exclude.covers(folder) || here.some(({ paths }) => paths.covers(folder));
  return folders.length > 0 && folders.every(isTaken);
}

/** How a release is judged is the configuration's to say. */
function withRules(release: Release, { defaults }: Config): Release {
  const { ignore, cede } = defaults.options;
  const identity = release.options.identity ?? defaults.options.identity;
  return { ...release, options: { ...release.options, ignore, cede, identity } };
}

function withoutMirror(release: RenderedRelease, config: Config): Release {
  const { id, options } = withRules(release, config);
  const reason = `it deploys to ${release.declared.destination}, and there is no live data for that cluster`;
  return { id, options, manifests: [], failure: { outcome: 'unknown', reason } };
}
