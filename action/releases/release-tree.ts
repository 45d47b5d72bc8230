// Live objects such as Applications declare releases, and a rendered release may declare more, or change what another
// reads. So the walk goes in rounds: it renders what the change reaches, lays the results over the live objects, and
// looks again, until a round finds nothing new. Nothing is rendered twice with the same settings.
import { availableParallelism } from 'node:os';
import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import { type ObjectRef, refKey, refOf, sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import type { Release, Rendering } from '../../shared/release/release.ts';
import { mapConcurrently } from '../../shared/value/batches.ts';
import { groupedBy } from '../../shared/value/grouping.ts';
import { canonicalJson, stringifyJson } from '../../shared/value/json-text.ts';
import { CannotRun } from '../system/cannot-run.ts';
import { CannotRender } from '../system/files/cannot-render.ts';
import { ClusterView, type Side } from './cluster-view.ts';
import type { Controller, DeclaredRelease, RunContext } from './controller.ts';
import { type Declaration, Declarer } from './declarer.ts';
import type { Inputs } from './inputs.ts';
import { renderedObjects } from './rendered-objects.ts';

/** Releases nest a few levels deep. One that keeps changing its own settings would never end. */
const MOST_ROUNDS = 50;
const LOOKUPS_AT_ONCE = 16;
/** One more than the cores, since each render also waits for files to be copied and removed. */
const RENDERS_AT_ONCE = availableParallelism() + 1;
/** Enough to keep the queue's builds large. */
const QUEUED_AT_ONCE = 256;

/** Whether the change touches these inputs. */
export type Reach = (inputs: Inputs) => boolean;

/** One declared release on both sides of the change. */
export type Sides<T> = Partial<Record<Side, T>>;

/** A release with the cluster that it goes to, and the folders that it comes from. */
export interface PlacedRelease extends Release, Pick<DeclaredRelease, 'spares'> {
  readonly destination: string;
  readonly inputs: Inputs;
}

export class ReleaseTree {
  readonly #controllers: readonly Controller[];
  readonly #context: RunContext;
  readonly #views = new Map<string, Promise<ClusterView>>();
  /** By the keys of their objects. */
  readonly #declarers = new Map<ClusterView, Map<string, Declarer>>();
  readonly #live = new Map<ClusterView, Promise<Declarer[]>>();
  readonly #renders = new Map<string, Promise<Rendering>>();

  constructor(controllers: readonly Controller[], context: RunContext) {
    this.#controllers = controllers;
    this.#context = context;
  }

  view(cluster: string): Promise<ClusterView> {
    const view =
      this.#views.get(cluster) ?? this.#context.open(cluster).then((source) => new ClusterView(cluster, source));
    this.#views.set(cluster, view);
    return view;
  }

  /** The live objects of the controllers' kinds in these clusters, which all later steps start from. */
  async list(clusters: readonly string[]): Promise<Declarer[]> {
    return (await Promise.all(clusters.map(async (cluster) => this.#liveIn(await this.view(cluster))))).flat();
  }

  /** What those declare, before anything is rendered. */
  async declaredIn(clusters: readonly string[]): Promise<DeclaredRelease[]> {
    const found = await mapConcurrently(await this.list(clusters), LOOKUPS_AT_ONCE, (each) => each.declared('head'));
    return found.map(({ release }) => release).filter((release) => release !== undefined);
  }

  /** The releases that the change reaches from the live objects of these clusters. Without `reaches`, all of this repository. */
  async walk(clusters: readonly string[], reaches?: Reach): Promise<Sides<PlacedRelease>[]> {
    const rounds: { state: string; releases: Sides<PlacedRelease>[] }[] = [];
    for (let round = 0; round < MOST_ROUNDS; round += 1) {
      const candidates = (await this.#candidates(clusters)).filter(
        (each) => !isOutOfReach(each.current('head'), reaches),
      );
      const affected = await mapConcurrently(candidates, LOOKUPS_AT_ONCE, (each) => this.#affected(each, reaches));
      const declared = affected.filter((sides) => sides !== undefined);
      const releases = await this.#renderAll(declared, reaches);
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

  /** In each cluster, its live objects if it is one of `homes`, and then those that only a render has. */
  async #candidates(homes: readonly string[]): Promise<Declarer[]> {
    await Promise.all(homes.map((cluster) => this.view(cluster)));
    const lists = Array.from(this.#views.values(), async (opened) => {
      const view = await opened;
      const live = homes.includes(view.name) ? await this.#liveIn(view) : [];
      const rendered = [...view.rendered.values()].flatMap(({ ref }) => this.#declarerOf(view, ref) ?? []);
      return rendered.length > 0 ? [...new Set([...live, ...rendered])] : live;
    });
    return (await Promise.all(lists)).flat();
  }

  #liveIn(view: ClusterView): Promise<Declarer[]> {
    const listing =
      this.#live.get(view) ??
      Promise.all(this.#controllers.map(({ kind }) => view.list(kind))).then((lists) => [
        ...new Set(lists.flat().flatMap((object) => this.#declarerOf(view, refOf(object)) ?? [])),
      ]);
    this.#live.set(view, listing);
    return listing;
  }

  #declarerOf(view: ClusterView, ref: ObjectRef): Declarer | undefined {
    const controller = this.#controllers.find(({ kind }) => sameKind(kind, ref));
    if (!controller) return undefined;
    const known = this.#declarers.get(view) ?? new Map<string, Declarer>();
    const key = refKey(ref);
    const declarer = known.get(key) ?? new Declarer(ref, controller, view, this.#context);
    this.#declarers.set(view, known.set(key, declarer));
    return declarer;
  }

  async #affected(declarer: Declarer, reaches?: Reach): Promise<Sides<DeclaredRelease> | undefined> {
    const declaration = await declarer.declared('head');
    if (isOutOfReach(declaration, reaches)) return undefined;
    const head = declaration.release;
    const base = this.#context.trees.base && (await declarer.declared('base')).release;
    const isAlike = fingerprint(base) === fingerprint(head);
    const isIdle = isAlike && head?.idle !== undefined;
    if ((isReached(declaration, reaches) && !isIdle) || !isAlike) return base || head ? { base, head } : undefined;
    // The parent's deployment would undo an edit of the live object.
    if (!head) return undefined;
    const live = head.restsOnUnknowns ? head : (await declarer.declared('live')).release;
    if (fingerprint(live) !== fingerprint(head)) return { base, head };
    const render = async (): Promise<Rendering> => ({ manifests: [], inventory: [], notes: [head.idle ?? ''] });
    return isReached(declaration, reaches) ? { head: { ...head, settings: 'idle', render } } : undefined;
  }

  async #renderAll(declared: readonly Sides<DeclaredRelease>[], reaches?: Reach): Promise<Sides<PlacedRelease>[]> {
    const releases: Sides<PlacedRelease>[] = [];
    const groups = groupedBy(declared.entries(), ([, { base, head }]) =>
      [base, head].every((each) => !each || each.isQueued),
    );
    await Promise.all(
      Array.from(groups, ([isQueued, group]) =>
        mapConcurrently(group, isQueued ? QUEUED_AT_ONCE : RENDERS_AT_ONCE, async ([index, sides]) => {
          releases[index] = await this.#rendered(sides, reaches);
        }),
      ),
    );
    return releases;
  }

  async #rendered({ base, head }: Sides<DeclaredRelease>, reaches?: Reach): Promise<Sides<PlacedRelease>> {
    const [before, after] = [base && (await this.#render('base', base)), head && (await this.#render('head', head))];
    if (base && before && !after) {
      const options = { ...(base.removal?.options ?? before.options), prune: base.uninstalls };
      return { base: { ...withExtras(before, base.uninstalls ? base.removal?.extras : [], before), options } };
    }
    if (!head || !after) return {};
    const { failure } = after;
    if (!failure) return { base: before, head: withExtras(after, head.extras, before) };
    if (failure.outcome === 'unknown' && head.standIn && this.#isLeftAlone(base, head, reaches)) {
      return { head: { ...after, failure: undefined, unchecked: [head.standIn(failure.reason)] } };
    }
    // What fails without the change too may be no fault of the repository's.
    const isOld = withoutNumbers(failure.reason) === withoutNumbers(before?.failure?.reason ?? '');
    return { base: before, head: isOld ? { ...after, failure: { ...failure, outcome: 'unknown' } } : after };
  }

  #isLeftAlone(base: DeclaredRelease | undefined, head: DeclaredRelease, reaches?: Reach): boolean {
    return !this.#context.trees.base || (fingerprint(base) === fingerprint(head) && !reaches?.(head.inputs));
  }

  async #render(side: Side, declared: DeclaredRelease): Promise<PlacedRelease> {
    const { id, options, after, inventory, destination, inputs, spares } = declared;
    const key = `${side} ${fingerprint(declared)}`;
    const rendering = this.#renders.get(key) ?? declared.render().catch(failureOf);
    this.#renders.set(key, rendering);
    return { id, options, after, inventory: inventory?.(), destination, inputs, spares, ...(await rendering) };
  }
}

/** Whether it takes anything from this repository and branch. */
export function isOfRepository({ inputs, lists }: DeclaredRelease): boolean {
  return !inputs.isEmpty || lists?.isEmpty === false;
}

function isReached({ release, isRendered }: Declaration, reaches?: Reach): boolean {
  return release !== undefined && (reaches?.(release.inputs) ?? (isRendered || isOfRepository(release)));
}

/** Neither the changed files nor a render bear on what head declares. */
function isOutOfReach(head: Declaration | undefined, reaches?: Reach): boolean {
  if (!head || head.isRendered || isReached(head, reaches)) return false;
  return !(head.release?.lists && reaches?.(head.release.lists));
}

/** A chart that is found in neither its old nor its new version fails alike. */
function withoutNumbers(reason: string): string {
  return reason.replace(/\d+/g, '');
}

function failuresIn(releases: readonly Sides<PlacedRelease>[]): number {
  return releases.filter(({ head }) => head?.failure).length;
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
