// Live objects such as Applications declare releases, and a rendered release may declare more, or change what another
// reads. So the walk goes in rounds: it renders what the change reaches, lays the results over the live objects, and
// looks again, until a round finds nothing new. Nothing is rendered twice with the same settings.
import { availableParallelism } from 'node:os';
import type { Manifest } from '../../shared/manifest/manifest.ts';
import { ManifestError } from '../../shared/manifest/read-manifests.ts';
import { type GroupKind, type ObjectRef, refKey, refOf, sameKind } from '../../shared/meta/object-ref.ts';
import type { Release, Rendering } from '../../shared/release/release.ts';
import { mapConcurrently } from '../../shared/value/batches.ts';
import { groupedBy } from '../../shared/value/grouping.ts';
import { equal } from '../../shared/value/json.ts';
import { canonicalJson, stringifyJson } from '../../shared/value/json-text.ts';
import { CannotRun } from '../cannot-run.ts';
import { CannotRender } from '../files/cannot-render.ts';
import { ClusterView, type Side } from './cluster-view.ts';
import type { Controller, ControllerContext, DeclaredRelease } from './controller.ts';
import type { Inputs } from './inputs.ts';
import { renderedObjects } from './rendered-objects.ts';

/** Releases nest a few levels deep. One that keeps changing its own settings would never end. */
const MOST_ROUNDS = 50;
const LOOKUPS_AT_ONCE = 16;
/** One more than the cores, since each render also waits for files to be copied and removed. */
const RENDERS_AT_ONCE = availableParallelism() + 1;
/** Enough to keep the queue's builds large. */
const QUEUED_AT_ONCE = 256;

export interface TreeContext
  extends Omit<ControllerContext, 'tree' | 'side' | 'cluster' | 'get' | 'list' | 'live' | 'preload' | 'rendered'> {
  readonly controllers: readonly Controller[];
  /** The walk adds to it. */
  readonly trusted: string[];
}

/** Whether the change touches these inputs. */
export type Reach = (inputs: Inputs) => boolean;

/** One declared release on both sides of the change. */
export type Sides<T> = Partial<Record<Side, T>>;

/** A release with the cluster that it goes to, and the folders that it comes from. */
export interface PlacedRelease extends Release, Pick<DeclaredRelease, 'spares'> {
  readonly destination: string;
  readonly inputs: Inputs;
}

interface Declaration {
  readonly release: DeclaredRelease | undefined;
  /** What it read of the view, so that it is worked out again only when one of those has changed. */
  readonly read: { readonly subject: ObjectRef | GroupKind; readonly version: readonly unknown[] }[];
  /** Whether a render has a say in any of those. */
  readonly isRendered: boolean;
}

export class ReleaseTree {
  readonly #context: TreeContext;
  readonly #views = new Map<string, Promise<ClusterView>>();
  readonly #declarations = new Map<string, Declaration>();
  readonly #renders = new Map<string, Promise<Rendering>>();
  #reaches: Reach | undefined;

  constructor(context: TreeContext) {
    this.#context = context;
  }

  view(cluster: string): Promise<ClusterView> {
    const view =
      this.#views.get(cluster) ?? this.#context.open(cluster).then((source) => new ClusterView(cluster, source));
    this.#views.set(cluster, view);
    return view;
  }

  /** Has the live objects of the controllers' kinds read, which all later steps start from. */
  async list(clusters: readonly string[]): Promise<void> {
    const views = await Promise.all(clusters.map((cluster) => this.view(cluster)));
    await Promise.all(views.flatMap((view) => this.#context.controllers.map(({ kind }) => view.list(kind))));
  }

  /** What the live objects of these clusters declare, before anything is rendered. */
  async declaredIn(clusters: readonly string[]): Promise<DeclaredRelease[]> {
    const views = await Promise.all(clusters.map((cluster) => this.view(cluster)));
    const found = await mapConcurrently(await this.#candidates(views, views), LOOKUPS_AT_ONCE, ({ view, ref }) =>
      this.#declared('head', view, ref),
    );
    return found.flatMap(({ release }) => release ?? []);
  }

  /** The releases that the change reaches from the live objects of these clusters. Without `reaches`, all of this repository. */
  async walk(clusters: readonly string[], reaches?: Reach): Promise<Sides<PlacedRelease>[]> {
    this.#reaches = reaches;
    const homes = await Promise.all(clusters.map((cluster) => this.view(cluster)));
    const rounds: { state: string; releases: Sides<PlacedRelease>[] }[] = [];
    for (let round = 0; round < MOST_ROUNDS; round += 1) {
      const candidates = await this.#candidates(homes, await Promise.all(this.#views.values()));
      const affected = await mapConcurrently(candidates, LOOKUPS_AT_ONCE, ({ view, ref }) => this.#affected(view, ref));
      const declared = affected.filter((sides) => sides !== undefined);
      const releases = await this.#renderAll(declared);
      const state = declared
        .map(({ base, head }) => `${fingerprint(base)} ${fingerprint(head)}`)
        .sort()
        .join();
      if (state === rounds.at(-1)?.state) return releases;
      // A release that the change makes break itself renders nothing, which undoes the change, and so on in a circle.
      const start = rounds.findIndex((earlier) => earlier.state === state);
      const [worst] =
        start < 0 ? [] : rounds.slice(start).sort((a, b) => failuresIn(b.releases) - failuresIn(a.releases));
      if (worst && failuresIn(worst.releases) > 0) return worst.releases;
      rounds.push({ state, releases });
      const objects = renderedObjects(releases);
      const destinations = [...objects.keys()].filter((name) => this.#context.clusters.includes(name));
      for (const name of new Set([...this.#views.keys(), ...destinations])) {
        (await this.view(name)).rendered = objects.get(name) ?? new Map();
      }
    }
    throw new CannotRun(`the releases still change one another after ${MOST_ROUNDS} rounds of rendering`);
  }

  async #candidates(
    homes: readonly ClusterView[],
    all: readonly ClusterView[],
  ): Promise<{ view: ClusterView; ref: ObjectRef }[]> {
    const { controllers } = this.#context;
    const lists = await Promise.all(
      all.map(async (view) => {
        const live = homes.includes(view) ? await Promise.all(controllers.map(({ kind }) => view.list(kind))) : [];
        const rendered = [...view.rendered.values()].map(({ ref }) => ref);
        const refs = [...live.flat().map(refOf), ...rendered.filter((ref) => this.#controllerOf(ref))];
        return [...new Map(refs.map((ref) => [refKey(ref), { view, ref }])).values()];
      }),
    );
    return lists.flat();
  }

  async #affected(view: ClusterView, ref: ObjectRef): Promise<Sides<DeclaredRelease> | undefined> {
    const reaches = this.#reaches;
    const { trees } = this.#context;
    const { release: head, isRendered } = await this.#declared('head', view, ref);
    const isReached = head !== undefined && (reaches?.(head.inputs) ?? (isRendered || isOfRepository(head)));
    if (!isReached && !isRendered && !(head?.lists && reaches?.(head.lists))) return undefined;
    const base = trees.base && (await this.#declared('base', view, ref)).release;
    const isAlike = fingerprint(base) === fingerprint(head);
    const isIdle = isAlike && head?.idle !== undefined;
    if ((isReached && !isIdle) || !isAlike) return base || head ? { base, head } : undefined;
    // The parent's deployment would undo an edit of the live object.
    if (!head) return undefined;
    const live = head.restsOnUnknowns ? head : (await this.#declared('live', view, ref)).release;
    if (fingerprint(live) !== fingerprint(head)) return { base, head };
    const render = async (): Promise<Rendering> => ({ manifests: [], inventory: [], notes: [head.idle ?? ''] });
    return isReached ? { head: { ...head, settings: 'idle', render } } : undefined;
  }

  async #declared(side: Side | 'live', view: ClusterView, ref: ObjectRef): Promise<Declaration> {
    const key = `${side} ${view.name} ${refKey(ref)}`;
    const known = this.#declarations.get(key);
    if (known?.read.every(({ subject, version }) => isSameVersion(view.versionOf(subject), version))) return known;

    const read: Declaration['read'] = [];
    const get: ControllerContext['get'] = (subject) => {
      read.push({ subject, version: view.versionOf(subject) });
      return view.get(side, subject);
    };
    const list: ControllerContext['list'] = async ({ group, kind }) => {
      const subject = { group, kind };
      read.push({ subject, version: view.versionOf(subject) });
      const lookups = await Promise.all((await view.refsOf(subject)).map((each) => view.get(side, each)));
      return lookups.flatMap((lookup) => (lookup.state === 'present' ? [lookup.object] : []));
    };
    const rendered: ControllerContext['rendered'] = (subject) => {
      read.push({ subject, version: view.versionOf(subject) });
      const said = view.rendered.get(refKey(subject));
      const manifest = side === 'live' ? undefined : said?.manifests?.[side];
      return said && { manifest, isEdited: !equal(said.base, said.head) };
    };
    const live: ControllerContext['live'] = (subject) => view.get('live', subject);
    const preload: ControllerContext['preload'] = ({ group, kind }) => view.gapIn({ group, kind });
    const { trees, trusted } = this.#context;
    const tree = (side === 'base' && trees.base) || trees.head;
    const context = { side, tree, cluster: view.name, get, list, rendered, live, preload, ...this.#context };
    const found = await get(ref);
    const release =
      found.state === 'present' ? await this.#controllerOf(ref)?.declared(found.object, context) : undefined;
    const isRendered = read.some(({ version }) => version.length > 0);
    // Only what head renders is the change's own word.
    if (side !== 'head' || !isRendered || !trees.base) {
      for (const url of release?.remotes ?? []) if (!trusted.includes(url)) trusted.push(url);
    }
    const declaration = { release, read, isRendered };
    this.#declarations.set(key, declaration);
    return declaration;
  }

  async #renderAll(declared: readonly Sides<DeclaredRelease>[]): Promise<Sides<PlacedRelease>[]> {
    const releases: Sides<PlacedRelease>[] = [];
    const groups = groupedBy(declared.entries(), ([, { base, head }]) =>
      [base, head].every((each) => !each || each.isQueued),
    );
    await Promise.all(
      Array.from(groups, ([isQueued, group]) =>
        mapConcurrently(group, isQueued ? QUEUED_AT_ONCE : RENDERS_AT_ONCE, async ([index, sides]) => {
          releases[index] = await this.#rendered(sides);
        }),
      ),
    );
    return releases;
  }

  async #rendered({ base, head }: Sides<DeclaredRelease>): Promise<Sides<PlacedRelease>> {
    const [before, after] = [base && (await this.#render('base', base)), head && (await this.#render('head', head))];
    if (base && before && !after) {
      const options = { ...(base.removal?.options ?? before.options), prune: base.uninstalls };
      return { base: { ...withExtras(before, base.uninstalls ? base.removal?.extras : [], before), options } };
    }
    if (!head || !after) return {};
    const { failure } = after;
    if (!failure) return { base: before, head: withExtras(after, head.extras, before) };
    if (failure.outcome === 'unknown' && head.standIn && this.#isLeftAlone(base, head)) {
      return { head: { ...after, failure: undefined, unchecked: [head.standIn(failure.reason)] } };
    }
    // What fails without the change too may be no fault of the repository's.
    const isOld = withoutNumbers(failure.reason) === withoutNumbers(before?.failure?.reason ?? '');
    return { base: before, head: isOld ? { ...after, failure: { ...failure, outcome: 'unknown' } } : after };
  }

  #isLeftAlone(base: DeclaredRelease | undefined, head: DeclaredRelease): boolean {
    return !this.#context.trees.base || (fingerprint(base) === fingerprint(head) && !this.#reaches?.(head.inputs));
  }

  async #render(side: Side, declared: DeclaredRelease): Promise<PlacedRelease> {
    const { id, options, after, inventory, destination, inputs, spares } = declared;
    const key = `${side} ${fingerprint(declared)}`;
    const rendering = this.#renders.get(key) ?? declared.render().catch(failureOf);
    this.#renders.set(key, rendering);
    return { id, options, after, inventory, destination, inputs, spares, ...(await rendering) };
  }

  #controllerOf(ref: ObjectRef): Controller | undefined {
    return this.#context.controllers.find(({ kind }) => sameKind(kind, ref));
  }
}

/** Whether it takes anything from this repository and branch. */
export function isOfRepository({ inputs, lists }: DeclaredRelease): boolean {
  return !inputs.isEmpty || lists?.isEmpty === false;
}

/** A chart that is found in neither its old nor its new version fails alike. */
function withoutNumbers(reason: string): string {
  return reason.replace(/\d+/g, '');
}

function failuresIn(releases: readonly Sides<PlacedRelease>[]): number {
  return releases.filter(({ head }) => head?.failure).length;
}

function isSameVersion(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((part, index) => part === b[index]);
}

function withExtras(release: PlacedRelease, extras: readonly Manifest[] = [], base?: Rendering): PlacedRelease {
  return extras.length > 0 ? { ...release, inventory: [...extras, ...(base?.manifests ?? [])] } : release;
}

const fingerprints = new WeakMap<DeclaredRelease, string>();

function fingerprint(release: DeclaredRelease | undefined): string {
  if (!release) return '';
  const { id, destination, options, compared = options, settings } = release;
  const text = fingerprints.get(release) ?? stringifyJson([id, destination, compared]) + canonicalJson(settings);
  fingerprints.set(release, text);
  return text;
}

function failureOf(error: unknown): Rendering {
  if (error instanceof CannotRun) return { manifests: [], failure: { outcome: 'unknown', reason: error.message } };
  if (!(error instanceof ManifestError)) throw error;
  const outcome = error instanceof CannotRender ? 'unknown' : 'invalid';
  return { manifests: [], failure: { outcome, reason: error.problem, file: error.file, line: error.line } };
}
