// Discovery finds the releases on both sides of a change, and renders those that it reaches. They come from the
// clusters' own Argo CD and Flux objects, and from the configuration's targets or the paths that the user names.
import { basename, join, resolve } from 'node:path';
import { ENCRYPTED } from '../../shared/release/manifest/classify.ts';
import type { PlanOptions } from '../../shared/release/options.ts';
import { buildReport, type Report, type SkippedFile } from '../../shared/release/report/report.ts';
import { counted } from '../../shared/value/text/wording.ts';
import type { LiveSources } from '../cluster/live/sources.ts';
import type { Config, Deployment } from '../config/config.ts';
import { CONFIG_FILE, readConfig } from '../config/load-config.ts';
import type { Selection } from '../config/selection.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { isWithin } from '../system/files/path-pattern.ts';
import { inWorkspace } from '../system/git/workspace.ts';
import { accountForFiles, unreadBy } from './accounting.ts';
import { SIDES } from './cluster-view.ts';
import { gapRule, gapsIn, noReleaseFound } from './coverage.ts';
import { isForPeople } from './deployable.ts';
import { withFileEdits } from './file-edits.ts';
import { type ClusterReleases, Found, hasWork } from './found.ts';
import { LiveObjects } from './live-objects.ts';
import { walkLiveReleases } from './live-releases.ts';
import { type Run, startRun } from './run.ts';
import { findTargets } from './targets/changed.ts';
import { findChartTargets } from './targets/chart-targets.ts';
import { ClusterChoice } from './targets/cluster-choice.ts';
import type { TargetRun } from './targets/declare.ts';
import { NOTHING_NAMED, SearchScope, STANDARD_INPUT } from './targets/scope.ts';
import { addTargetReleases, notFollowed, raiseFailures } from './targets/target-releases.ts';
import { findUntouched } from './targets/untouched.ts';
import { Walk } from './walk.ts';

export interface Discovery {
  readonly config: Config;
  /** Only clusters that have something to check, and without `server` at most one besides the documents. */
  readonly clusters: readonly ClusterReleases[];
  /** What is reported without a cluster: manifests that go to none, and files that were not read. */
  readonly rest: Report;
  /** No path, target or live object declares a release, and `rest` says so. */
  readonly isUndeclared?: boolean;
}

/** Without `sources`, only targets and named paths give releases. */
export async function discover(selection: Selection, sources?: LiveSources): Promise<Discovery> {
  const { paths, changedOnly } = selection;
  if (selection.live === STANDARD_INPUT && paths.includes(STANDARD_INPUT)) {
    throw new CannotRun('standard input cannot hold both the manifests and the live objects');
  }
  return inWorkspace(selection, async (workspace) => {
    const reading = await readConfig(workspace, selection);
    const config = withFlags(reading.config, selection);
    const run = startRun(workspace, selection, config, sources);
    const found = new Found();
    const { base } = workspace;
    const choice = new ClusterChoice(config, selection);
    const isSearched = sources !== undefined && paths.length === 0 && !namesDeployer(config, selection);
    const objects = isSearched && workspace.isRepository ? await LiveObjects.open(run, sources) : undefined;
    const declared = (await objects?.declared()) ?? [];
    const walk = new Walk(run);
    const deployed =
      objects &&
      (await walkLiveReleases(walk, objects, declared, found).finally(() => objects.run.remoteTrees.close()));
    const hasTargets = [config.targets, config.addedTargets, config.editedCharts ?? []].flat().length > 0;
    const isUndeclared = !deployed && !hasTargets && paths.length === 0;
    const isRepair = isUndeclared && (await onlyEditsConfig(run));
    if (objects && !isRepair) found.rest.push(...(await gapsIn(objects, await gapRule(run, deployed, hasTargets))));
    if (isUndeclared && (isSearched || selection.onlyDeclared) && !isRepair) {
      if (reading.brokenAtBase) throw reading.brokenAtBase;
      if (!workspace.isRepository && !config.path && !selection.onlyDeclared) throw new CannotRun(NOTHING_NAMED);
      const rest = buildReport(isSearched ? noReleaseFound(run, objects, declared) : {}, ...found.rest);
      return { config, ...(await withFileEdits({ clusters: [], rest }, walk, run)), isUndeclared };
    }
    const isAccounted = base !== undefined && paths.length === 0 && (hasTargets || isSearched);
    await walkTargets(walk, { ...run, choice, deployed, isAccounted }, found);

    const rest = buildReport(...found.rest, { trusted: [...run.trust.accepted.used].sort() });
    const clusters = found.clusters(choice, base !== undefined, !deployed && rest.objects.length > 0);
    const isEmpty = clusters.length === 0 && rest.objects.length === 0;
    if (!isEmpty && reading.brokenAtBase) throw reading.brokenAtBase;
    if (isEmpty && !(changedOnly && base)) refuseNothing(selection, rest.skippedFiles ?? []);
    return { config, ...(await withFileEdits({ clusters, rest }, walk, run)) };
  });
}

/** Adds the releases of the targets and the named paths to the walk, and accounts for the files that give none. */
async function walkTargets(walk: Walk, given: Omit<TargetRun, 'scope'>, found: Found): Promise<void> {
  const { workspace, config, selection, deployed } = given;
  if (deployed && config.targets.length === 0) {
    const diff = await given.diff;
    // Nothing is left to account for, so the repository's other overlays need not be read.
    const isEdited = config.addedTargets.length > 0 || Boolean(config.editedCharts?.length);
    if (!isEdited && (await unreadBy(deployed, diff?.files ?? [], given)).length === 0) return;
  }
  // Live releases are those of the whole repository, wherever the command runs.
  const cwd = deployed ? workspace.root : selection.cwd;
  const live = selection.live && resolve(selection.cwd, selection.live);
  const run = { ...given, scope: await SearchScope.of(workspace, config, { ...selection, cwd, live }) };
  selection.onTargets?.((file) => run.scope.deploys(file));
  const targets = await findTargets(run);
  const changed = await walk.add(targets.releases);
  raiseFailures(changed, run);
  const untouched = await walk.add(await findUntouched(targets, changed, run));
  const bearing = untouched.filter(({ head }) => head && (hasWork(head) || head.definitions?.length));
  addTargetReleases([...changed, ...bearing], run, found);
  for (const sides of await walk.add(await findChartTargets(run))) {
    for (const side of SIDES) if (sides[side]) found.add(side, sides[side].declared.destination, sides[side]);
  }
  found.rest.push(await accountForFiles(targets, changed, run), { unchecked: notFollowed(changed) });
}

/** Where no release is found, the change that puts that right must be able to pass. */
async function onlyEditsConfig({ diff, selection, root }: Run): Promise<boolean> {
  const files = (await diff)?.files.filter((file) => !isForPeople(file)) ?? [];
  const isConfig = (file: string): boolean => basename(file) === basename(selection.config ?? CONFIG_FILE);
  return (
    files.some(isConfig) && files.every((file) => isConfig(file) || isWithin(join(root, '.github', 'workflows'), file))
  );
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
