// Discovery finds the releases on both sides of a change, and renders those that it reaches. They come from the
// clusters' own Argo CD and Flux objects, and from the configuration's targets or the paths that the user names.
import { ENCRYPTED } from '../../shared/release/manifest/classify.ts';
import type { PlanOptions } from '../../shared/release/options.ts';
import { buildReport, type Report, type SkippedFile } from '../../shared/release/report/report.ts';
import { counted } from '../../shared/value/text/wording.ts';
import { CannotRun } from '../system/cannot-run.ts';
import type { Config, Deployment } from '../config/config.ts';
import { readConfig } from '../config/load-config.ts';
import type { Selection } from '../config/selection.ts';
import { Diff } from '../system/git/diff.ts';
import { inWorkspace } from '../system/git/workspace.ts';
import type { LiveSources } from '../cluster/live/sources.ts';
import { ClusterChoice } from './targets/cluster-choice.ts';
import { addConfiguredReleases } from './targets/configured-releases.ts';
import { type ClusterReleases, ReleaseBook } from './targets/release-book.ts';
import { STANDARD_INPUT } from './targets/scope.ts';
import { MARKERS } from './targets/sources.ts';
import { withNamedSources } from './named-sources.ts';

export interface Discovery {
  readonly config: Config;
  /** Only clusters that have something to check, and without `server` at most one besides the documents. */
  readonly clusters: readonly ClusterReleases[];
  /** What is reported without a cluster: manifests that go to none, and files that were not read. */
  readonly rest: Report;
  /** With `onlyDeclared`: no path, target or live object declares a release. */
  readonly isUndeclared?: boolean;
}

/** Without `live`, only targets and named paths give releases. */
export async function discover(selection: Selection, live?: LiveSources): Promise<Discovery> {
  const { paths, changedOnly } = selection;
  if (selection.live === STANDARD_INPUT && paths.includes(STANDARD_INPUT)) {
    throw new CannotRun('standard input cannot hold both the manifests and the live objects');
  }
  return inWorkspace(selection, async (workspace) => {
    const reading = await readConfig(workspace, selection);
    const config = withNamedSources(withFlags(reading.config, selection), workspace);
    const { base } = workspace;
    // Git compares while the clusters are asked what they deploy.
    const comparing = base && Diff.of({ ...workspace, base }, MARKERS);
    comparing?.catch(() => {});
    const book = new ReleaseBook(base !== undefined);
    const context = { workspace, config, parsed: new Map(), book };

    const mayAskCluster = live && workspace.isRepository && paths.length === 0 && !namesDeployer(config, selection);
    const claims = mayAskCluster
      ? await (await import('./live-releases.ts')).addLiveReleases(
          { ...context, sources: live, diff: changedOnly ? comparing : undefined },
          selection,
        )
      : undefined;
    const diff = await comparing;
    const isUndeclared = !claims && config.targets.length === 0 && paths.length === 0;
    if (isUndeclared && selection.onlyDeclared) return { config, clusters: [], rest: buildReport(), isUndeclared };
    const choice = new ClusterChoice(config, selection);
    const configured = { ...context, choice, diff, claims, live };
    await addConfiguredReleases(configured, selection);
    if (paths.length === 0 && [...config.targets, ...(config.editedCharts ?? [])].some(({ chart }) => chart)) {
      await (await import('./targets/chart-targets.ts')).addChartTargets(configured, selection);
    }

    const rest = buildReport(...book.notes);
    const clusters = book.clusters(choice, !claims && rest.objects.length > 0);
    const isEmpty = clusters.length === 0 && rest.objects.length === 0;
    if (!isEmpty && reading.brokenAtBase) throw reading.brokenAtBase;
    if (isEmpty && !(changedOnly && base)) refuseNothing(selection, rest.skippedFiles ?? []);
    return { config, clusters, rest };
  });
}

/** A deployer at the top of a configuration with targets is only the default for those. */
function namesDeployer({ defaults, targets }: Config, selection: Selection): boolean {
  return ((targets.length > 0 ? selection.deployer : defaults.options.deployer) ?? 'auto') !== 'auto';
}

function withFlags(config: Config, { deployer, fieldManager, forceConflicts, namespace }: Selection): Config {
  const given = Object.entries({ deployer, fieldManager, forceConflicts, namespace }).filter(
    ([, value]) => value !== undefined,
  );
  const flags: PlanOptions = Object.fromEntries(given);
  const override = <T extends Deployment>(deployment: T): T => ({
    ...deployment,
    options: { ...deployment.options, ...flags },
  });
  const { defaults, targets, addedTargets } = config;
  return {
    ...config,
    defaults: override(defaults),
    targets: targets.map(override),
    addedTargets: addedTargets.map(override),
  };
}

/** Checking nothing must not pass: an earlier step may have failed to write the manifests. */
function refuseNothing({ paths, cluster }: Selection, skipped: readonly SkippedFile[]): void {
  if (skipped.some(({ reason }) => reason === ENCRYPTED)) return;
  const [first] = skipped;
  const where = paths.length === 1 ? ` in ${paths[0]}` : '';
  const why = first ? `; skipped ${counted(skipped.length, 'file')}, such as ${first.file} (${first.reason})` : '';
  throw new CannotRun(`found no manifests${where}${cluster && !first ? ` for the cluster ${cluster}` : ''}${why}`);
}
