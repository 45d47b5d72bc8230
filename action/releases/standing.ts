// For drift: what each live release has deployed, where that is not what the files on disk say.
import { type ObjectRef, refOf, sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import { objectOf } from '../../shared/cluster/cluster.ts';
import { isThisRepository, type Origin } from '../../shared/release/origin.ts';
import type { Lag, Release, Standing } from '../../shared/release/release.ts';
import { APPLICATION, APPLICATION_SET } from '../../shared/tools/argocd/application.ts';
import { hasSyncWindow } from '../../shared/tools/argocd/project.ts';
import { sourceRefOf } from '../../shared/tools/flux/spec.ts';
import { mapConcurrently } from '../../shared/value/batches.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import { equal, getIn, type JsonObject, objectIn, objectsIn, stringIn, stringsIn } from '../../shared/value/json.ts';
import { renderState } from '../render/renderer.ts';
import { CannotRender } from '../system/files/cannot-render.ts';
import { runGit } from '../system/git/repository.ts';
import { ClusterView } from './cluster-view.ts';
import { ControllerObject } from './controller-object.ts';
import type { Controller, LiveRun } from './controller.ts';
import { type DeclaredRelease, fingerprint, type RenderedRelease, type Sides } from './declared-release.ts';
import { ALL_CONTROLLERS, isOfRepository, type LiveObjects } from './live-objects.ts';
import { Commit } from './progress/commit.ts';
import { commitIn } from './progress/flux.ts';
import { progressOf, statusHolderOf } from './progress/progress-of.ts';
import type { Walk } from './walk.ts';

const AT_ONCE = 256;

/** The live object that declares a release, and what its status says. */
interface Declarer {
  readonly object: JsonObject;
  readonly controller: Controller;
  readonly view: ClusterView;
  /** Those that its objects may come from, the latest first. */
  readonly commits: readonly string[];
}

export async function withStandings(
  releases: readonly Sides<RenderedRelease>[],
  objects: LiveObjects,
  walk: Walk,
): Promise<Sides<RenderedRelease>[]> {
  const standings = new Standings(objects, walk, (await runGit(objects.run.root, ['rev-parse', 'HEAD'])).stdout.trim());
  const declarers = await mapConcurrently(releases, AT_ONCE, async ({ head }) => head && standings.declarerOf(head));
  const isAnyBehind = declarers.some((declarer) => declarer && standings.isBehind(declarer));
  return mapConcurrently([...releases.entries()], AT_ONCE, async ([index, { base, head }]) => ({
    base,
    head: head && { ...head, standing: await standings.of(head, declarers[index], isAnyBehind) },
  }));
}

class Standings {
  readonly #objects: LiveObjects;
  readonly #walk: Walk;
  readonly #head: string;
  readonly #commits = new Map<string, Commit>();
  readonly #runs = new Map<string, Promise<LiveRun>>();

  constructor(objects: LiveObjects, walk: Walk, head: string) {
    this.#objects = objects;
    this.#walk = walk;
    this.#head = head;
  }

  async declarerOf(release: RenderedRelease): Promise<Declarer | undefined> {
    const { id, declared } = release;
    const controller = ALL_CONTROLLERS.find(({ kind }) => kind.kind === id.kind);
    if (!controller || declared.home === undefined) return undefined;
    const view = await this.#objects.view(declared.home);
    const object = objectOf(await view.get('live', { ...controller.kind, namespace: id.namespace, name: id.name }));
    if (!object) return undefined;
    const revisions = isOfRepository(declared) ? await revisionsOf(object, view, this.#objects.run.origin) : [];
    const commits: string[] = [];
    for (const commit of new Set(revisions.flatMap((revision) => commitIn(revision) ?? [])))
      if (await this.#isOnBranch(commit)) commits.push(commit);
    return { object, controller, view, commits };
  }

  isBehind({ commits }: Declarer): boolean {
    return commits.some((commit) => commit !== this.#head);
  }

  async of(release: RenderedRelease, declarer: Declarer | undefined, isAnyBehind: boolean): Promise<Standing> {
    // Only git declares it. If a person has deleted its object, that is drift in its parent.
    if (!declarer) return { lag: { versions: [] } };
    const { project } = release.options.argocd ?? {};
    const names = { name: release.id.name, namespace: release.options.namespace ?? '' };
    return {
      declarer: declarer.object,
      hasSyncWindow: project && hasSyncWindow(project, names),
      lag: await this.#lagOf(release, declarer, isAnyBehind),
    };
  }

  async #lagOf(release: RenderedRelease, declarer: Declarer, isAnyBehind: boolean): Promise<Lag | undefined> {
    if (wasNeverSynced(declarer.object)) return { versions: [] };
    // Where no commit waits, other settings than git's are somebody's edit of the declaring object.
    const mayHaveOtherSettings = isAnyBehind && !release.declared.restsOnUnknowns;
    const live = mayHaveOtherSettings ? await declaredIn(this.#objects.run, declarer) : undefined;
    const hasOtherSettings = live !== undefined && fingerprint(live) !== fingerprint(release.declared);
    const commits = this.isBehind(declarer) ? declarer.commits : hasOtherSettings ? [this.#head] : [];
    const rendered = await Promise.all(commits.map((commit) => this.#renderedAt(commit, declarer)));
    // The deployer could not render a broken commit either.
    const deployed = rendered.filter((each) => each?.failure?.outcome !== 'invalid' || each.failure.didNotRun);
    const versions = deployed.flatMap((each) => (each && !each.failure ? each : []));
    const isUncertain =
      (await this.#isUnsettled(release, declarer)) ||
      versions.length < deployed.length ||
      (commits.length > 0 && versions.length === 0) ||
      (isAnyBehind && (release.declared.restsOnUnknowns === true || sameKind(refOf(declarer.object), APPLICATION_SET)));
    const isAsInGit = versions.every((version) => equal(objectsOf(version), objectsOf(release)));
    return isAsInGit && !isUncertain ? undefined : { versions: isAsInGit ? [] : versions, isUncertain };
  }

  /** Whether its objects may stem from settings that it no longer has, or from a commit that nothing names. */
  async #isUnsettled({ id, declared }: RenderedRelease, { object, view }: Declarer): Promise<boolean> {
    if (!object.status || !statusHolderOf(id)) return false;
    if (id.kind === 'HelmRelease' && isOfRepository(declared)) return true;
    if (isOnlySuspended(object)) return false;
    const context = { origin: this.#objects.run.origin, get: (ref: ObjectRef) => view.get('live', ref) };
    const withHead = await progressOf(object, { ...context, commit: this.#commit(this.#head) });
    const { revision = this.#head } = withHead;
    const { state } = await progressOf(object, { ...context, commit: this.#commit(revision) });
    return state === 'pending' || state === 'failed';
  }

  /** To sync a commit of another branch is to make a hot-fix. One that the clone lacks may be of this branch. */
  async #isOnBranch(commit: string): Promise<boolean> {
    return (
      (await this.#commit(commit).isIn(this.#head)) !== false || (await this.#commit(this.#head).isIn(commit)) !== false
    );
  }

  #commit(id: string): Commit {
    return keptIn(this.#commits, id, () => new Commit(this.#objects.run.root, id));
  }

  /** With the settings that are live. Undefined if the commit is out of reach. */
  async #renderedAt(commit: string, declarer: Declarer): Promise<Release | undefined> {
    const run = await keptIn(this.#runs, commit, () => this.#runAt(commit)).catch((error: unknown) =>
      error instanceof CannotRender ? undefined : Promise.reject(error),
    );
    const head = run && (await declaredIn(run, declarer));
    return head && (await this.#walk.add([{ head }]))[0]?.head;
  }

  async #runAt(commit: string): Promise<LiveRun> {
    const { run } = this.#objects;
    if (commit === this.#head) return run;
    // What the cluster has deployed is as trusted as what is checked out.
    run.remoteTrees.deployedPins.add(commit);
    const { root, tree } = await run.remoteTrees.at(run.origin.url, commit);
    return { ...run, once: renderState(run.trust).once, root, trees: { head: tree } };
  }
}

async function declaredIn(run: LiveRun, { object, controller, view }: Declarer): Promise<DeclaredRelease | undefined> {
  const bare = run.once(`live view ${view.name}`, () => new ClusterView(view.name, view.source));
  await bare.list(controller.kind);
  return (await new ControllerObject(refOf(object), controller, bare, run).declared('head')).release;
}

function objectsOf({ manifests }: Release): JsonObject[] {
  return manifests.map(({ object }) => object);
}

/** An attempt that failed may have written some objects, so it counts beside the last that succeeded. */
async function revisionsOf(object: JsonObject, view: ClusterView, origin: Origin): Promise<(string | undefined)[]> {
  const ref = refOf(object);
  const status = objectIn(object, 'status');
  if (sameKind(ref, APPLICATION)) return syncedRevisions(object, origin);
  if (ref.kind === 'Kustomization')
    return ['lastAttemptedRevision', 'lastAppliedRevision', 'lastAppliedOriginRevision'].map((key) =>
      stringIn(status, key),
    );
  // A HelmRelease names no commit. Its chart is made from what its source has fetched.
  const source = ref.kind === 'HelmRelease' ? objectOf(await view.get('live', sourceRefOf(object))) : undefined;
  return [stringIn(source, 'status', 'artifact', 'revision')];
}

function syncedRevisions(application: JsonObject, origin: Origin): (string | undefined)[] {
  const status = objectIn(application, 'status');
  if (getIn(application, 'spec', 'sourceHydrator'))
    return [stringIn(status, 'sourceHydrator', 'lastSuccessfulOperation', 'drySHA')];
  const own = objectsIn(application, 'spec', 'sources').findIndex((source) =>
    isThisRepository(origin, stringIn(source, 'repoURL') ?? ''),
  );
  const records =
    getIn(status, 'sync', 'status') === 'Synced'
      ? [objectIn(status, 'sync')]
      : [objectIn(status, 'operationState', 'syncResult'), objectsIn(status, 'history').at(-1)];
  return records.map((record) => stringsIn(record, 'revisions')[own] ?? stringIn(record, 'revision'));
}

function wasNeverSynced(object: JsonObject): boolean {
  const status = objectIn(object, 'status');
  return getIn(status, 'sync', 'status') === 'OutOfSync' && !status?.operationState && !status?.history;
}

/** Suspending raises the generation too. */
function isOnlySuspended(object: JsonObject): boolean {
  const unseen =
    Number(getIn(object, 'metadata', 'generation')) - Number(getIn(object, 'status', 'observedGeneration'));
  return getIn(object, 'spec', 'suspend') === true && unseen <= 1;
}
